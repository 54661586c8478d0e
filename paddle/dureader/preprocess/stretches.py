"""Divides running text into paragraphs, as ranges of its characters."""

import re

from dureader.preprocess.segmentation import Range

LONGEST = 300  # characters; well inside a passage of 500 tokens
SENTENCE_END = r"(?:[。！？!?]+[”’」』）)]*|\.(?=\s))"

# A line if it is short; else as many sentences as fit; else clauses; else a plain cut.
_STRETCH = re.compile(
    rf"(?=\S)(?:.{{1,{LONGEST}}}$|.{{1,{LONGEST}}}{SENTENCE_END}|.{{1,{LONGEST}}}[，；,; ]|.{{{LONGEST}}})",
    re.MULTILINE,
)


def stretches(text: str) -> list[Range]:
    """They cover every character but whitespace between them."""
    return [
        (found.start(), found.start() + len(found[0].rstrip())) for found in _STRETCH.finditer(text)
    ]
