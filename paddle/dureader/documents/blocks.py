"""What every kind of file is parsed into: blocks of text that know their places."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from msgspec import Struct

from dureader.documents.forms import WIDE, without_radicals
from dureader.preprocess.segmentation import Range

_STRAY_SPACE = re.compile(f"(?<=[{WIDE}])[ \t]+(?=[{WIDE}0-9])|(?<=[0-9%])[ \t]+(?=[{WIDE}])")
_LONE_CHARACTER = re.compile(f"(?:[{WIDE}] ){{3}}")


class Piece(Struct, array_like=True):
    """A run of characters as the file has them. Lines and columns count from 0."""

    text: str
    line: int | None = None  # None for what the parser put between pieces
    column: int = 0


class Cell(Struct, array_like=True):
    name: str  # of its column
    start: int
    end: int


class Block(Struct, array_like=True):
    kind: Literal["heading", "paragraph", "item", "code", "row"]
    pieces: list[Piece]
    level: int = 0  # of a heading; 0 is the file's title
    page: int | None = None
    cells: list[Cell] = []

    @property
    def text(self) -> str:
        return text_of(self.pieces)


def text_of(pieces: Iterable[Piece]) -> str:
    return "".join(piece.text for piece in pieces)


def cleaned(text: str, line: int, column: int = 0) -> list[Piece]:
    """Without radicals, and without the spaces that OCR puts between all characters."""
    text = without_radicals(text)
    if not _LONE_CHARACTER.search(text):
        return [Piece(text, line, column)]
    return [Piece(text[a:b], line, column + a) for a, b in between(_STRAY_SPACE, text)]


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
                found.append(Piece(text, piece.line, piece.column + skipped))
            if offset + len(piece.text) > end:
                break
            number, offset = number + 1, offset + len(piece.text)
        yield found


def stripped(pieces: list[Piece]) -> list[Piece]:
    text = text_of(pieces)
    return next(cut(pieces, [(len(text) - len(text.lstrip()), len(text.rstrip()))]))


class Table:
    """Takes rows in turn. The first names the columns, unless it is a title above them."""

    def __init__(self) -> None:
        self.names: list[str] = []

    def add(self, cells: Sequence[list[Piece]]) -> Iterator[Block]:
        if any(self.names):
            yield _row(self.names, cells)
            return
        texts = [text_of(cell).strip() for cell in cells]
        if any(texts[1:]) or len(texts) == 2:  # keys and their values may have one name
            self.names = texts
        elif any(texts):
            yield Block("paragraph", stripped(cells[0]))


def _row(names: Sequence[str], values: Sequence[list[Piece]]) -> Block:
    """It reads as `城市：上海；住宿费：590元`."""
    pieces: list[Piece] = []
    cells, length = [], 0
    for number, value in enumerate(map(stripped, values)):
        if not value:
            continue
        name = names[number] if number < len(names) else ""
        label = ("；" if pieces else "") + (f"{name}：" if name else "")
        start = length + len(label)
        length = start + len(text_of(value))
        pieces += [Piece(label), *value]
        cells.append(Cell(name, start, length))
    return Block("row", pieces, cells=cells)
