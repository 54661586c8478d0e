"""The slides of a .pptx file, as an audience sees them."""

import itertools
from collections.abc import Iterator
from typing import Any

from dureader_ask.parsing.blocks import Block, Piece, cleaned, joined
from dureader_ask.parsing.grid import GridCell, laid_out
from dureader_ask.parsing.limits import check_pages
from dureader_ask.parsing.office.drawings import LARGE_PICTURE, graphic_blocks, text_lines
from dureader_ask.parsing.office.package import Part
from dureader_ask.parsing.office.trees import attribute, child, is_on, name_of, shown
from dureader_ask.parsing.slides.boxes import Box, arranged, slide_blocks, text_blocks
from dureader_ask.parsing.tables import table_blocks

_SHAPES = ("sp", "grpSp", "graphicFrame", "pic")
_TITLES = ("title", "ctrTitle")
_FURNITURE = ("sldNum", "ftr", "dt")  # placeholders that every slide has
_ANYWHERE = 1 << 40


def parse_pptx(presentation: Part, notes: list[str]) -> Iterator[Block]:
    entries = presentation.tree.findall("{*}sldIdLst/{*}sldId")
    check_pages(len(entries))
    size = child(presentation.tree, "sldSz")
    width, height = (int(attribute(size, side) or _ANYWHERE) for side in ("cx", "cy"))
    for number, entry in enumerate(entries, 1):
        part = presentation.by_id(
            next(link for name, link in entry.items() if name.endswith("}id"))
        )
        if not is_on(part.tree.get("show", "1")):
            notes.append(f"the hidden slide {number} is not read")
            continue
        yield from _Slide(part, number, notes).blocks(width, height)
        shapes = (shape for page in part.of_kind("notesSlide") for shape in shown(page.tree, "sp"))
        if any(_role(shape) == "body" and any(text_lines(shape, [])) for shape in shapes):
            notes.append("speaker notes are not read")


class _Slide:
    def __init__(self, part: Part, number: int, notes: list[str]) -> None:
        self.part, self.number, self.notes, self.lines = part, number, notes, itertools.count()

    def blocks(self, width: int, height: int) -> Iterator[Block]:
        shapes = shown(child(self.part.tree, "cSld"), *_SHAPES)
        boxes = [(self._box(shape), _role(shape) in _TITLES) for shape in shapes]
        return slide_blocks(boxes, self.number, (width, height), self.notes)

    def _box(self, shape: Any) -> Box:
        frame = self._frame(shape)
        left, top = (int(attribute(child(frame, "off"), side) or 0) for side in "xy")
        width, height = (int(attribute(child(frame, "ext"), side) or 0) for side in ("cx", "cy"))
        blocks = [] if _role(shape) in _FURNITURE else list(self._content(shape))
        if is_on(attribute(shape.find("*/{*}cNvPr"), "hidden")):
            self.notes += [f"a hidden shape on slide {self.number} is not read"] if blocks else []
            blocks = []
        elif name_of(shape) == "pic" and width * height > LARGE_PICTURE:
            self.notes.append("its pictures are not read")
        return Box((left, left + width), (top, top + height), blocks)

    def _frame(self, shape: Any) -> Any:
        """A placeholder may take its place from the layout's, and that from the master's."""
        part, place = self.part, _placeholder(shape)
        for kind, key, default in (("slideLayout", "idx", "0"), ("slideMaster", "type", "body")):
            if place is None or _own_frame(shape) is not None or not part.of_kind(kind):
                break
            part = part.of_kind(kind)[0]
            for other in shown(part.tree, "sp"):
                found = _placeholder(other)
                if found is not None and found.get(key, default) == place.get(key, default):
                    shape, place = other, found
                    break
        return _own_frame(shape)

    def _content(self, shape: Any) -> Iterator[Block]:
        graphic = child(shape, "graphic/graphicData")
        if name_of(shape) == "grpSp":
            yield from arranged(list(map(self._box, shown(shape, *_SHAPES))))
        elif graphic is None:
            yield from text_blocks(self._lines(shape))
        elif (table := child(graphic, "tbl")) is not None:
            yield from table_blocks(laid_out(list(map(self._row, shown(table, "tr")))))
        elif blocks := list(graphic_blocks(graphic, self._related, self._placed, self.notes)):
            yield from blocks
        else:
            self.notes.append(f"a shape on slide {self.number} cannot be read")

    def _row(self, row: Any) -> list[tuple[GridCell, int, int]]:
        return [
            (
                GridCell(joined(self._lines(cell))),
                int(cell.get("rowSpan", 1)),
                int(cell.get("gridSpan", 1)),
            )
            for cell in shown(row, "tc")
            if not (is_on(cell.get("hMerge")) or is_on(cell.get("vMerge")))
        ]

    def _related(self, link: str) -> bytes:
        return self.part.by_id(link).data

    def _lines(self, element: Any) -> list[list[Piece]]:
        return list(map(self._placed, text_lines(element, self.notes)))

    def _placed(self, text: str) -> list[Piece]:
        return cleaned(text, next(self.lines), page=self.number)


def _placeholder(shape: Any) -> Any:
    return shape.find("*/{*}nvPr/{*}ph")


def _role(shape: Any) -> str | None:
    return attribute(_placeholder(shape), "type")


def _own_frame(shape: Any) -> Any:
    return next(iter(shape.findall("{*}xfrm") + shape.findall("*/{*}xfrm")), None)
