"""The slides of a .pptx file, as an audience sees them."""

import itertools
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from dureader_ask.parsing.blocks import Block, Piece, cleaned, joined
from dureader_ask.parsing.grid import GridCell, laid_out
from dureader_ask.parsing.limits import check_pages
from dureader_ask.parsing.notes import PICTURES
from dureader_ask.parsing.office.drawings import LARGE_PICTURE, graphic_blocks, text_lines
from dureader_ask.parsing.office.package import Part
from dureader_ask.parsing.office.trees import attribute, child, is_on, name_of, shown
from dureader_ask.parsing.slides.boxes import Box, arranged, on_the_slide, slide_blocks, text_blocks
from dureader_ask.parsing.slides.colours import Colours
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
    shared: dict[str, Part] = {}  # the layouts and masters whose own shapes show on a slide
    for number, entry in enumerate(entries, 1):
        part = presentation.by_id(
            next(link for name, link in entry.items() if name.endswith("}id"))
        )
        if not is_on(part.tree.get("show", "1")):
            notes.append(f"the hidden slide {number} is not read")
            continue
        yield from _Slide(part, number, notes, (width, height)).blocks()
        for lower, upper in itertools.pairwise(_with_its_patterns(part)):
            if not is_on(lower.tree.get("showMasterSp", "1")):
                break
            shared[upper.name] = upper
        shapes = (shape for page in part.of_kind("notesSlide") for shape in shown(page.tree, "sp"))
        if any(_role(shape) == "body" and any(text_lines(shape, [])) for shape in shapes):
            notes.append("speaker notes are not read")
    for part in shared.values():
        yield from _Slide(part, 0, notes, (width, height)).blocks()


def _with_its_patterns(part: Part) -> list[Part]:
    """A slide, its layout and its master."""
    layouts = [] if name_of(part.tree) == "sldMaster" else part.of_kind("slideLayout")[:1]
    return [part, *layouts, *(layouts or [part])[0].of_kind("slideMaster")[:1]]


class _Slide:
    """With the number 0, a layout or a master. Its placeholders show nothing."""

    def __init__(self, part: Part, number: int, notes: list[str], size: tuple[int, int]) -> None:
        self.part, self.number, self.notes, self.lines = part, number, notes, itertools.count()
        self.size = size

    @cached_property
    def _colours(self) -> Colours:
        return Colours(_with_its_patterns(self.part))

    def blocks(self) -> Iterator[Block]:
        shapes = shown(child(self.part.tree, "cSld"), *_SHAPES)
        own = (shape for shape in shapes if self.number or _placeholder(shape) is None)
        boxes = [(self._box(shape), _role(shape) in _TITLES) for shape in own]
        return slide_blocks(boxes, self.number, self.size, self.notes)

    def _box(self, shape: Any) -> Box:
        box = self._place(shape)
        if shape.find("{*}txBody/{*}p/{*}r/{*}rPr/*") is not None:
            self._drop_unseen(shape, box)
        blocks = [] if _role(shape) in _FURNITURE else list(self._content(shape))
        area = (box.across[1] - box.across[0]) * (box.down[1] - box.down[0])
        if is_on(attribute(shape.find("*/{*}cNvPr"), "hidden")):
            self.notes += [f"a hidden shape on slide {self.number} is not read"] if blocks else []
            blocks = []
        elif name_of(shape) == "pic" and area > LARGE_PICTURE:
            self.notes.append(PICTURES)
        return box._replace(blocks=blocks)

    def _drop_unseen(self, shape: Any, box: Box) -> None:
        runs = self._colours.unseen_runs(shape, is_alone=True)
        if runs and any(self._place(other).overlaps(box) for other in self._others(shape)):
            runs = self._colours.unseen_runs(shape, is_alone=False)
        for run in runs:
            run.getparent().remove(run)
            self.notes.append(f"hidden text on slide {self.number} is not read")

    def _others(self, shape: Any) -> Iterator[Any]:
        """Those that may give it another ground than the slide's."""
        for part in _with_its_patterns(self.part):
            for other in part.tree.iter("{*}sp", "{*}pic", "{*}graphicFrame"):
                is_plain = (
                    _placeholder(other) is not None and child(other, "spPr/solidFill") is None
                )
                if other is not shape and not (name_of(other) == "sp" and is_plain):
                    yield other

    def _place(self, shape: Any) -> Box:
        """On the slide. A group moves and scales its members."""
        sides = []
        for axis in "xy":
            start, size = _side(self._frame(shape), "off", "ext", axis)
            for group in map(_own_frame, shape.iterancestors("{*}grpSp")):
                outer, inner = (
                    _side(group, "off", "ext", axis),
                    _side(group, "chOff", "chExt", axis),
                )
                scale = outer[1] / inner[1] if inner[1] else 1
                start, size = outer[0] + round((start - inner[0]) * scale), round(size * scale)
            sides.append((start, start + size))
        return Box(sides[0], sides[1], [])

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
            boxes = list(map(self._box, shown(shape, *_SHAPES)))
            yield from arranged(on_the_slide(boxes, self.number, self.size, self.notes))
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
        return cleaned(text, next(self.lines), page=self.number or None)


def _side(frame: Any, start: str, size: str, axis: str) -> tuple[int, int]:
    return int(attribute(child(frame, start), axis) or 0), int(
        attribute(child(frame, size), f"c{axis}") or 0
    )


def _placeholder(shape: Any) -> Any:
    return shape.find("*/{*}nvPr/{*}ph")


def _role(shape: Any) -> str | None:
    return attribute(_placeholder(shape), "type")


def _own_frame(shape: Any) -> Any:
    return next(iter(shape.findall("{*}xfrm") + shape.findall("*/{*}xfrm")), None)
