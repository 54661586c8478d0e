"""A question's documents as the page shows them. They are cut here: browsers count otherwise."""

from itertools import pairwise
from typing import Any

from dureader.baseline.passages import Piece, Span
from dureader.extensions.ceiling import best_of_each
from dureader.readers.answers import Answer
from dureader.report.analysis import Case

PREDICTED, REFERENCE, OTHER, UNREAD = 1, 2, 4, 8  # bits of a mark
_SHOWN_CHARACTERS = 1500  # of a paragraph, past its last mark
_SHOWN_PAST_A_CUT = 100

Marks = list[tuple[Span, int]]


def marked_documents(case: Case, answers: dict[int, Answer | None]) -> list[dict[str, Any]]:
    """`answers` is by bit. A paragraph is a list of [text, mark], or a count of those left out."""
    marks = [(a.document, span, bit) for bit, a in answers.items() if a for span in a.spans]
    for found in best_of_each(case.in_documents + case.in_passages):
        marks += [(found.document, span, REFERENCE) for span in found.spans]
    shown = {key: (text, 0) for key, text in case.cut_away.items()}
    for passage in case.passages:
        shown |= {(passage.document, p.paragraph): (p.text, _read(p)) for p in passage.pieces}
    counts = dict(enumerate(case.paragraph_counts))
    documents = []
    for number in sorted({document for document, _ in shown} | counts.keys()):
        paragraphs: list[dict[str, Any]] = []
        following = 0
        for key in sorted((key for key in shown if key[0] == number), key=_position):
            if _position(key) > following:
                paragraphs.append({"kind": "gap", "count": _position(key) - following})
            following = _position(key) + 1
            ranges = [
                (span, bit) for document, span, bit in marks if (document, span.paragraph) == key
            ]
            kind = "title" if key[1] is None else "read"
            paragraphs.append({"kind": kind, "parts": _parts(*shown[key], ranges)})
        if counts.get(number, 0) > following:
            paragraphs.append({"kind": "gap", "count": counts[number] - following})
        documents.append({"rank": number + 1, "paragraphs": paragraphs})
    return documents


def _position(key: tuple[int, int | None]) -> int:
    return -1 if key[1] is None else key[1]


def _read(piece: Piece) -> int:
    """How many of its characters were read."""
    end = piece.ranges()[-1][1] if piece.tokens else 0
    return end if piece.readable()[end:].strip() else len(piece.text)


def _parts(text: str, read: int, marks: Marks) -> list[tuple[str, int]]:
    last = max((span.end for span, _ in marks), default=0)
    if read < len(text):
        end = max(last, read) + _SHOWN_PAST_A_CUT
        marks = [*marks, (Span(0, read, min(end, len(text))), UNREAD)]
    else:
        end = last + _SHOWN_CHARACTERS
    edges = {0, min(end, len(text)), *(e for span, _ in marks for e in (span.start, span.end))}
    parts = [
        (text[low:high], sum({bit for span, bit in marks if span.start <= low < span.end}))
        for low, high in pairwise(sorted(edges))
    ]
    return [*parts, ("…", parts[-1][1])] if end < len(text) else parts
