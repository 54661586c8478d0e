"""The slides of a .ppt file, as an audience sees them."""

import itertools
from collections import defaultdict
from collections.abc import Iterator

from dureader_ask.parsing.blocks import Block, Piece, cleaned, joined
from dureader_ask.parsing.grid import Grid, GridCell
from dureader_ask.parsing.limits import check_cells, check_pages
from dureader_ask.parsing.notes import PICTURES
from dureader_ask.parsing.office.compound import Compound, number_at, numbers_at
from dureader_ask.parsing.office.drawings import LARGE_PICTURE
from dureader_ask.parsing.slides.boxes import Box, arranged, slide_blocks, text_blocks
from dureader_ask.parsing.slides.ppt_records import Record, current_records, text_of_records
from dureader_ask.parsing.tables import table_blocks

_SIZES, _ENVIRONMENT, _FONTS, _FONT, _LIST, _ENTRY = 1001, 1010, 2005, 4023, 4080, 1011
_SHOWING, _DRAWING, _OBJECT, _PLACEHOLDER, _TEXT_LINK, _TEXT_HEADER = (
    1017,
    1036,
    3009,
    3011,
    3998,
    3999,
)
_CANVAS, _GROUP, _SHAPE, _OPTIONS, _MORE_OPTIONS = 0xF002, 0xF003, 0xF004, 0xF00B, 0xF122
_TEXT_BOX, _INNER_FRAME, _FRAME, _CLIENT = 0xF00D, 0xF00F, 0xF010, 0xF011
_PICTURE, _IS_TABLE, _VISIBILITY = 0x104, 0x39F, 0x3BF  # options
_SLIDE = 1007
_SLIDES, _MASTERS, _SPEAKER_NOTES = 0, 1, 2  # lists
_TITLES, _NOTES_TEXT, _OTHER_TEXT = (0, 6), 2, 4  # kinds of text
_FURNITURE = range(7, 11)  # placeholders that every slide has
_EMU_IN_A_UNIT = 914_400 / 576


def parse_ppt(streams: Compound, notes: list[str]) -> Iterator[Block]:
    document, records = current_records(streams)
    fonts = {
        font.instance: font.data[:64].decode("utf-16-le", "ignore").partition("\0")[0]
        for font in document.child(_ENVIRONMENT, _FONTS).children(_FONT)
    }
    slides = list(_listed(document, _SLIDES))
    check_pages(len(slides))
    size = numbers_at(document.child(_SIZES).data, 0, 2)
    used: dict[int, bool] = defaultdict(bool)  # of each master's id
    for number, (key, texts) in enumerate(slides, 1):
        if records[key].child(_SHOWING).data.ljust(11, b"\0")[10] & 4:
            notes.append(f"the hidden slide {number} is not read")
        else:
            slide = _Slide(number, texts, fonts, notes)
            yield from slide.blocks(_members(records[key].child(_DRAWING, _CANVAS, _GROUP)), *size)
            used[number_at(records[key].child(_SLIDE).data.ljust(24, b"\0"), 12)] |= (
                _shows_its_master(records[key])
            )
    masters = (entry.data for entry in _list(document, _MASTERS) if entry.kind == _ENTRY)
    for master in (records[number_at(entry, 0)] for entry in masters if used[number_at(entry, 12)]):
        shapes = _members(master.child(_DRAWING, _CANVAS, _GROUP))
        own = [
            s
            for s in shapes
            if _kind_of(list(s.child(_TEXT_BOX).children())) in (None, _OTHER_TEXT)
            and not s.child(_CLIENT, _PLACEHOLDER).data
        ]
        yield from _Slide(0, [], fonts, notes).blocks(own, *size)
    for key in (key for key, _ in _listed(document, _SPEAKER_NOTES) if key in records):
        for shape in records[key].child(_DRAWING, _CANVAS, _GROUP).children(_SHAPE):
            text = list(shape.child(_TEXT_BOX).children())
            if _kind_of(text) == _NOTES_TEXT and text_of_records(text, fonts, []).strip():
                notes.append("speaker notes are not read")


def _shows_its_master(slide: Record) -> bool:
    return bool(slide.child(_SLIDE).data.ljust(24, b"\0")[20] & 1)


def _list(document: Record, which: int) -> Iterator[Record]:
    lists = (listing for listing in document.children(_LIST) if listing.instance == which)
    return (record for listing in lists for record in listing.children())


def _listed(document: Record, which: int) -> Iterator[tuple[int, list[list[Record]]]]:
    """Each slide's id, and the texts of its placeholders, which the list holds for it."""
    entries: list[tuple[int, list[list[Record]]]] = []
    for record in _list(document, which):
        if record.kind == _ENTRY:
            entries.append((number_at(record.data, 0), []))
        elif record.kind == _TEXT_HEADER:
            entries[-1][1].append([record])
        elif entries and entries[-1][1]:
            entries[-1][1][-1].append(record)
    return iter(entries)


class _Slide:
    def __init__(
        self, number: int, texts: list[list[Record]], fonts: dict[int, str], notes: list[str]
    ) -> None:
        self.number, self.texts, self.fonts, self.notes = number, texts, fonts, notes
        self.lines = itertools.count()

    def blocks(self, shapes: list[Record], width: int, height: int) -> Iterator[Block]:
        boxes = [(self._box(shape), _kind_of(self._text(shape)) in _TITLES) for shape in shapes]
        return slide_blocks(boxes, self.number, (width, height), self.notes)

    def _box(self, shape: Record) -> Box:
        own = shape.child(_SHAPE) if shape.kind == _GROUP else shape  # a group's first is itself
        (left, top, right, bottom), options = _frame(own), _options(own)
        blocks = []
        if shape.kind == _GROUP:
            inside = list(map(self._box, _members(shape)))
            blocks = list(
                table_blocks(_grid(inside)) if options.get(_IS_TABLE, 0) & 1 else arranged(inside)
            )
        elif own.child(_CLIENT, _PLACEHOLDER).data.ljust(5, b"\0")[4] not in _FURNITURE:
            blocks = text_blocks(self._lines(shape))
        if options.get(_VISIBILITY, 0) & 0x20002 == 0x20002:
            self.notes += [f"a hidden shape on slide {self.number} is not read"] if blocks else []
            blocks = []
        elif own.child(_CLIENT, _OBJECT).data:
            self.notes.append(f"a shape on slide {self.number} cannot be read")
        elif (
            _PICTURE in options
            and (right - left) * (bottom - top) * _EMU_IN_A_UNIT**2 > LARGE_PICTURE
        ):
            self.notes.append(PICTURES)
        return Box((left, right), (top, bottom), blocks)

    def _text(self, shape: Record) -> list[Record]:
        box = shape.child(_TEXT_BOX)
        link = box.child(_TEXT_LINK).data
        return self.texts[number_at(link, 0)] if link else list(box.children())

    def _lines(self, shape: Record) -> list[list[Piece]]:
        lines = text_of_records(self._text(shape), self.fonts, self.notes).splitlines()
        return [
            cleaned(line.strip(), next(self.lines), page=self.number or None)
            for line in lines
            if line.strip()
        ]


def _members(group: Record) -> list[Record]:
    return list(group.children(_GROUP, _SHAPE))[1:]


def _kind_of(text: list[Record]) -> int | None:
    return next((record.data[0] for record in text if record.kind == _TEXT_HEADER), None)


def _frame(shape: Record) -> list[int]:
    """Its left, top, right and bottom."""
    if inner := shape.child(_INNER_FRAME).data:
        return numbers_at(inner, 0, 4, "i")
    data = shape.child(_FRAME).data or bytes(8)
    top, left, right, bottom = numbers_at(data, 0, 4, "h" if len(data) == 8 else "i")
    return [left, top, right, bottom]


def _options(shape: Record) -> dict[int, int]:
    return {
        number_at(table.data, at, "H") & 0x3FFF: number_at(table.data, at + 2)
        for table in shape.children(_OPTIONS, _MORE_OPTIONS)
        for at in range(0, 6 * table.instance, 6)
    }


def _grid(boxes: list[Box]) -> Grid:
    """A table is a group with a box for each cell, and a line for each border."""
    boxes = [box for box in boxes if box.across[0] < box.across[1] and box.down[0] < box.down[1]]
    lefts, tops = sorted({box.across[0] for box in boxes}), sorted({box.down[0] for box in boxes})
    check_cells(len(lefts) * len(tops))
    grid: Grid = [{} for _ in tops]
    for box in (box for box in boxes if box.blocks):
        cell = GridCell(joined(block.pieces for block in box.blocks))
        columns = [n for n, left in enumerate(lefts) if box.across[0] <= left < box.across[1] - 1]
        for row, top in zip(grid, tops, strict=True):
            row.update(dict.fromkeys(columns if box.down[0] <= top < box.down[1] - 1 else (), cell))
    return grid
