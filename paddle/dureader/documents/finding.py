"""What a collection gives back."""

import os
from dataclasses import dataclass

from dureader.documents.blocks import Piece, cut, text_of
from dureader.documents.files import has_lines
from dureader.documents.sections import Section
from dureader.encoding.passages import Span


@dataclass(frozen=True)
class Finding:
    """The fields of `ask --json`. Where the files seem to hold no answer, `text` is empty."""

    text: str = ""
    score: float = 0.0  # the reader's own
    document: int | None = None  # the file's number
    spans: tuple[Span, ...] = ()  # a span's paragraph is its line, counted from 0
    file: str | None = None
    line: int | None = None  # from 1; None in a PDF, Office or HTML file
    confidence: float = 0.0
    headings: tuple[str, ...] = ()
    page: int | None = None  # or slide
    context: tuple[str, str, str] = ("", "", "")  # the section: before, in and after the answer
    others: tuple["Finding", ...] = ()  # the next best answers
    nearest: tuple["Finding", ...] = ()  # in a refusal: sections, each whole as its `text`


def located(file: str, section: Section, start: int, end: int) -> Finding:
    """A range of the section's text, with its place in the file."""
    pieces = [piece for block in section.blocks for piece in (*block.pieces, Piece("\n"))]
    chosen, text = next(cut(pieces, [(start, end)])), section.text
    spans: list[Span] = []
    for piece in chosen:
        if piece.line is not None:
            column = piece.column
            if spans and (spans[-1].paragraph, spans[-1].end) == (piece.line, column):
                column = spans.pop().start
            spans.append(Span(piece.line, column, piece.column + len(piece.text)))
    return Finding(
        text_of(chosen).replace("\n", " "),
        spans=tuple(spans),
        file=os.fsencode(file).decode(errors="replace"),  # a name may be any bytes
        line=(spans[0].paragraph or 0) + 1 if spans and has_lines(file) else None,
        headings=tuple(section.headings),
        page=section.blocks[0].page,
        context=(text[:start], text[start:end], text[end:]),
    )
