"""The notes that parsers make on what they leave out of a file."""

import re

HIDDEN = "hidden"  # a whole file or folder
PICTURES = "its pictures are not read"
_UNSEEN = re.compile(r"\b(?:hidden|hides|speaker notes|crop box|beside slide)\b")
_NO_TEXT = ("empty", "it holds the questions")


def is_of_the_unseen(note: str) -> bool:
    return bool(_UNSEEN.search(note))


def without_hidden_names(notes: str) -> str:
    notes, count = re.subn(r"the hidden sheet .*? is not read(?:; |$)", "", notes)
    others = [notes.removesuffix("; ")] if notes else []
    return "; ".join([*others, f"hidden sheets are not read ({count})"] if count else others)


def loses_text(notes: str) -> bool:
    """Whether a person who opens the file may see text that was not read."""
    return not all(note in _NO_TEXT or is_of_the_unseen(note) for note in notes.split("; "))
