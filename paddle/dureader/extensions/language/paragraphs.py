"""Divides running text into paragraphs, as ranges of its characters."""

import re

from dureader.baseline.segmentation import Range

LONGEST = 300  # characters; well inside a passage of 500 tokens
SENTENCE_END = r"(?:[。！？!?]{1,3}[”’」』）)]{0,3}|\.(?=\s))"
SENTENCE = re.compile(rf".+?(?:{SENTENCE_END}|\n|\Z)", re.DOTALL)

# A line if it is short; else as many sentences as fit; else clauses; else a plain cut.
_RUN = f".{{1,{LONGEST}}}"
_PIECE = re.compile(rf"(?=\S)(?:{_RUN}$|{_RUN}{SENTENCE_END}|{_RUN}[，；,; ]|{_RUN})", re.M)


def split_paragraphs(text: str) -> list[Range]:
    """They cover every character but whitespace between them."""
    return [
        (found.start(), found.start() + len(found[0].rstrip())) for found in _PIECE.finditer(text)
    ]
