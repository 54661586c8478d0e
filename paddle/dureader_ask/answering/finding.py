"""What a collection gives back."""

import math
import os
from dataclasses import dataclass, replace
from typing import Literal

from dureader.baseline.passages import Span
from dureader_ask.parsing.blocks import Piece, cut, page_of, text_of
from dureader_ask.parsing.formats import has_lines
from dureader_ask.parsing.sections import Section
from dureader_ask.retrieval.search import Hit

# A section of usual length that has each word of the question once then scores 0.78.
_STEEPNESS = 3
LEAST_MARKED = 0.1  # the confidence below which a guess is not worth showing


@dataclass(frozen=True)
class Part:
    """A range of the section's text that is no prose."""

    kind: str  # cell or code
    start: int
    end: int
    name: str = ""  # of a cell's column


@dataclass(frozen=True)
class Finding:
    """The fields of `ask --json`. Unless the outcome is `answer`, `ask` leaves `text` empty."""

    text: str = ""
    score: float = 0.0  # the reader's own; from `search`, how well the section matches
    document: int | None = None  # the file's number
    spans: tuple[Span, ...] = ()  # a span's paragraph is its line, counted from 0
    file: str | None = None
    line: int | None = None  # from 1; None in a PDF, Office or HTML file
    confidence: float = 0.0
    headings: tuple[str, ...] = ()
    page: int | None = None  # or slide
    context: tuple[str, str, str] = ("", "", "")  # the section: before, in and after the answer
    others: tuple["Finding", ...] = ()  # the next best answers
    nearest: tuple["Finding", ...] = ()  # without an answer: sections, each whole as its `text`
    yesno: str | None = None  # Yes, No or Depends, from a chat model; `text` decides it
    parts: tuple[Part, ...] = ()
    outcome: Literal["answer", "passage", "nothing"] = "nothing"
    guess: "Finding | None" = None  # the value inside an answer; in a passage, it may well be wrong
    reason: str = ""  # why there is no answer, where that is known
    versions: tuple["Finding", ...] = ()  # what other versions of the file say instead
    ocr: bool = False  # its section was read from a picture

    @property
    def marked(self) -> tuple[str, str, str]:
        """An answer's words before its value, the value, and those after it."""
        before, words, _ = self.context
        mark = (self.guess or self).context
        start = len(mark[0]) - len(before)
        return words[:start], mark[1], words[start + len(mark[1]) :]


def whole_section(hit: Hit) -> Finding:
    text = hit.section.text
    score = 1 - math.exp(-_STEEPNESS * hit.merit)
    return replace(located(hit, 0, len(text)), text=text, score=score)


def located(hit: Hit, start: int, end: int) -> Finding:
    """A range of the section's text, with its place in the file."""
    section, text = hit.section, hit.section.text
    chosen = next(cut(_pieces(section), [(start, end)]))
    spans: list[Span] = []
    for piece in chosen:
        if piece.line is not None:
            column = piece.column
            if spans and (spans[-1].paragraph, spans[-1].end) == (piece.line, column):
                column = spans.pop().start
            spans.append(Span(piece.line, column, piece.column + len(piece.text)))
    parts = [Part("cell", cell.start, cell.end, cell.name) for cell in section.cells]
    parts += [
        Part("code", low, high) for block, low, high in section.spans() if block.kind == "code"
    ]
    return Finding(
        text_of(chosen),
        document=hit.document,
        spans=tuple(spans),
        file=os.fsencode(hit.file).decode(errors="replace"),  # a name may be any bytes
        line=(spans[0].paragraph or 0) + 1 if spans and has_lines(hit.file) else None,
        headings=tuple(section.path),
        page=page_of(chosen) or section.blocks[0].page,
        context=(text[:start], text[start:end], text[end:]),
        parts=tuple(parts),
        outcome="passage",
        ocr=any(piece.is_scanned for block in section.blocks for piece in block.pieces),
    )


def is_doubtful(section: Section, start: int, end: int) -> bool:
    """Whether OCR was unsure of a character in the range, or its table's header is unclear."""
    return any(piece.is_doubtful for piece in next(cut(_pieces(section), [(start, end)])))


def _pieces(section: Section) -> list[Piece]:
    """An answer is one line, unless it holds code."""
    pieces = list(section.blocks[0].pieces)
    for before, block in zip(section.blocks, section.blocks[1:], strict=False):
        pieces += [Piece("\n" if "code" in (before.kind, block.kind) else " "), *block.pieces]
    return pieces
