"""What every kind of file is parsed into: blocks of text that know their places."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from dureader.baseline.segmentation import Range
from dureader_ask.parsing.forms import WIDE, without_radicals

_STRAY_SPACE = re.compile(f"(?<=[{WIDE}])[ \t]+(?=[{WIDE}0-9])|(?<=[0-9%])[ \t]+(?=[{WIDE}])")
_LONE_CHARACTER = re.compile(f"(?:[{WIDE}] ){{3}}")


class Piece(Struct, array_like=True, omit_defaults=True):
    """A run of characters as the file has them. Lines and columns count from 0.

    In a PDF, Office or HTML file, `line` only numbers the texts that were read.
    """

    text: str
    line: int | None = None  # None for what the parser put between pieces
    column: int = 0
    page: int | None = None  # or slide
    is_scanned: bool = False  # OCR read it
    is_doubtful: bool = False  # OCR was unsure of it, or it is unclear which column it stands in


class Cell(Struct, array_like=True):
    name: str  # of its column, from the header's top level down; or the label beside it
    start: int
    end: int


class Block(Struct, array_like=True):
    kind: Literal["heading", "paragraph", "item", "code", "row"]
    pieces: list[Piece]
    level: int = 0  # of a heading; 0 is the file's title
    cells: list[Cell] = []
    title: str = ""  # of a row's table
    stands_apart: bool = False  # it shares no section with the blocks before it

    @property
    def text(self) -> str:
        return text_of(self.pieces)

    @property
    def page(self) -> int | None:
        return page_of(self.pieces)


def row_block(fields: Iterable[tuple[str, list[Piece]]], title: str) -> Block:
    """From names and values, as in `城市：上海；住宿费：590元`."""
    pieces: list[Piece] = []
    cells, length = [], 0
    for name, value in fields:
        label = ("；" if pieces else "") + (f"{name}：" if name else "")
        start = length + len(label)
        length = start + len(text_of(value))
        pieces += [Piece(label), *value]
        cells.append(Cell(name, start, length))
    return Block("row", pieces, cells=cells, title=title)


def text_of(pieces: Iterable[Piece]) -> str:
    return "".join(piece.text for piece in pieces)


def page_of(pieces: Iterable[Piece]) -> int | None:
    return next((piece.page for piece in pieces if piece.page), None)


def joined(parts: Iterable[list[Piece]], gap: str = " ") -> list[Piece]:
    return [piece for part in parts if part for piece in (Piece(gap), *part)][1:]


def raised(text: str) -> str:
    """A superscript, so that 10 to the 5th does not read as 105."""
    return f"^{text}" if re.match(r"[-−+]?\w", text) else text


def cleaned(text: str, line: int, column: int = 0, page: int | None = None) -> list[Piece]:
    """Without radicals, and without the spaces that OCR puts between all characters."""
    text = without_radicals(text)
    if not _LONE_CHARACTER.search(text):
        return [Piece(text, line, column, page)]
    return [Piece(text[a:b], line, column + a, page) for a, b in between(_STRAY_SPACE, text)]


def between(gap: re.Pattern[str], text: str) -> Iterator[Range]:
    """The ranges that the gaps leave."""
    start = 0
    for found in gap.finditer(text):
        yield start, found.start()
        start = found.end()
    yield start, len(text)


def cut(pieces: Sequence[Piece], ranges: Iterable[Range]) -> Iterator[list[Piece]]:
    """The pieces of each range of their joined text. The ranges must be in order."""
    number = offset = 0
    for start, end in ranges:
        found = []
        while number < len(pieces) and offset < end:
            piece, skipped = pieces[number], max(start - offset, 0)
            if text := piece.text[skipped : end - offset]:
                found.append(replace(piece, text=text, column=piece.column + skipped))
            if offset + len(piece.text) > end:
                break
            number, offset = number + 1, offset + len(piece.text)
        yield found


def stripped(pieces: list[Piece]) -> list[Piece]:
    text = text_of(pieces)
    if text == text.strip():
        return pieces if text else []
    return next(cut(pieces, [(len(text) - len(text.lstrip()), len(text.rstrip()))]))
