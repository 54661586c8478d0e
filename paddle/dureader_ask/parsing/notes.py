"""The notes that parsers make on what they leave out of a file."""

import re

PICTURES = "its pictures are not read"
_UNSEEN = re.compile(r"\b(?:hidden|hides|speaker notes|crop box|beside slide)\b")
_NO_TEXT = ("empty", "it holds the questions")


def is_of_the_unseen(note: str) -> bool:
    return bool(_UNSEEN.search(note))


def loses_text(notes: str) -> bool:
    """Whether a person who opens the file may see text that was not read."""
    return not all(note in _NO_TEXT or is_of_the_unseen(note) for note in notes.split("; "))
