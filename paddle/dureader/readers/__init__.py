"""One protocol, `Reader`, and the two kinds of reader: a network and a chat model."""
