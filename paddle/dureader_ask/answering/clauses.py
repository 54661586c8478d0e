"""The one cutter of text: into sentences, their clauses, and the parts between commas."""

import re

from dureader.baseline.segmentation import Range
from dureader.extensions.language.paragraphs import SENTENCE_END

LONGEST_ANSWER = 150  # characters, of any but a list

# A line that ends in a colon, a semicolon or a comma goes on in the next, past its item's number.
SENTENCE = re.compile(rf".+?(?:(?!(?<=\d)\.){SENTENCE_END}|(?<![：:；;，,、])\n|\Z)", re.DOTALL)
CLAUSE = re.compile(r"[^。；;！？!?\n]+")
PART = re.compile(r"(?:[^，,。；;！？!?\n]|(?<=\d),(?=\d))+")
FIELD = re.compile(r"(?:^|(?<=[\n。；]))([^，。；：:\n]{2,25})(?:：|:(?![\d/])) ?([^，。；\n]+)")
_EDGE = " \t\n，,。；;：:、"


def touched(unit: re.Pattern[str], text: str, span: Range, within: Range | None = None) -> Range:
    """The span, widened to the units that it touches."""
    start, end = span
    for found in unit.finditer(text, *(within or (0, len(text)))):
        if found.start() < span[1] and found.end() > span[0]:
            start, end = min(start, found.start()), max(end, found.end())
    return start, end


def trimmed(text: str, start: int, end: int) -> Range:
    kept = text[start:end].lstrip(_EDGE)
    return end - len(kept), end - len(kept) + len(kept.rstrip(_EDGE))


def sentence_around(text: str, span: Range) -> Range:
    """Its whole sentence; or, where that is too long, as many whole parts around it as fit."""
    low, high = trimmed(text, *touched(SENTENCE, text, span))
    if high - low <= LONGEST_ANSWER:
        return min(low, span[0]), max(high, span[1])
    start, end = span
    clause = touched(CLAUSE, text, span)

    def remoteness(part: Range) -> tuple[bool, int]:
        return not clause[0] <= part[0] < clause[1], max(span[0] - part[1], part[0] - span[1])

    for part in sorted((found.span() for found in PART.finditer(text, low, high)), key=remoteness):
        wider = min(start, part[0]), max(end, part[1])
        if wider[1] - wider[0] <= LONGEST_ANSWER:
            start, end = wider
    return trimmed(text, start, end)


def shortened(text: str, start: int, end: int) -> Range:
    """To the last end of a sentence that fits, or else of a part."""
    if end - start <= LONGEST_ANSWER:
        return start, end
    part = text[start : start + LONGEST_ANSWER]
    found = re.match(r"(?s:.{30,}[。！？\n]|.+[，；,; ])", part)
    return start, start + (found.end() if found else LONGEST_ANSWER)
