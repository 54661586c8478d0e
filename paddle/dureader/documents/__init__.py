"""A user's own files: loading, sections, the index, and answers from them."""
