"""A chat model as the reader. It only points at text, and needs no Paddle."""
