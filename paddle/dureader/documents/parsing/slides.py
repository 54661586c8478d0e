"""PowerPoint's files, through python-pptx. Boxes that stand together make a section."""

import io
import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

import pptx
from pptx.oxml.ns import qn
from pptx.shapes.group import GroupShape

from dureader.documents.parsing.blocks import Block, Piece, cleaned, joined, raised
from dureader.documents.parsing.grid import GridCell, laid_out, row_of
from dureader.documents.parsing.limits import check_pages
from dureader.documents.parsing.tables import table_blocks

_FURNITURE = ("sldNum", "ftr", "dt")  # placeholders that every slide has


class _Box(NamedTuple):
    across: tuple[int, int]
    down: tuple[int, int]
    shape: Any


def parse_slides(data: bytes, notes: list[str]) -> Iterator[Block]:
    slides = pptx.Presentation(io.BytesIO(data)).slides
    check_pages(len(slides))
    for number, slide in enumerate(slides, 1):
        if slide.element.get("show") in ("0", "false"):
            notes.append(f"the hidden slide {number} is not read")
        else:
            yield from _Slide(number, notes).blocks(slide)


class _Slide:
    def __init__(self, number: int, notes: list[str]) -> None:
        self.number, self.notes, self.lines = number, notes, itertools.count()

    def blocks(self, slide: Any) -> Iterator[Block]:
        title = slide.shapes.title
        yield Block("heading", [] if title is None else joined(self._lines(title.element)), 1)
        shapes = [
            shape for shape in slide.shapes if title is None or shape.element is not title.element
        ]
        yield from self._arranged(shapes)
        if slide.has_notes_slide and slide.notes_slide.notes_placeholder is not None:
            yield from self._arranged([slide.notes_slide.notes_placeholder])

    def _arranged(self, shapes: list[Any]) -> Iterator[Block]:
        boxes = [_box(shape) for shape in shapes if self._has_something(shape)]
        for together in _groups(boxes):
            blocks = [block for box in together for block in self._guarded(box.shape)]
            for block in blocks[:1]:
                block.stands_apart = True
            yield from blocks

    def _has_something(self, shape: Any) -> bool:
        element = shape.element
        has_text = "".join(element.xpath(".//a:t/text()")).strip() or element.xpath("a:graphic")
        if has_text and element.xpath("*/p:cNvPr[@hidden='1' or @hidden='true']"):
            self.notes.append(f"a hidden shape on slide {self.number} is not read")
            return False
        return bool(has_text) and not set(element.xpath("*/p:nvPr/p:ph/@type")) & set(_FURNITURE)

    def _guarded(self, shape: Any) -> list[Block]:
        try:
            return list(self._of_shape(shape))
        except (AttributeError, KeyError, NotImplementedError, TypeError, ValueError):
            self.notes.append(f"a shape on slide {self.number} cannot be read")
            return []

    def _of_shape(self, shape: Any) -> Iterator[Block]:
        if isinstance(shape, GroupShape):
            yield from self._arranged(list(shape.shapes))
        elif getattr(shape, "has_table", False):
            yield from table_blocks(laid_out([self._row(row) for row in shape.table.rows]))
        elif getattr(shape, "has_chart", False):
            yield from self._chart(shape.chart)
        elif lines := list(self._lines(shape.element)):
            kind = "item" if len(lines) > 1 else "paragraph"
            yield from (Block(kind, line) for line in lines)  # type: ignore[arg-type]
        else:
            raise NotImplementedError  # SmartArt, or an embedded file

    def _row(self, row: Any) -> list[tuple[GridCell, int, int]]:
        return [
            (
                GridCell(joined(self._lines(cell.text_frame._txBody))),
                cell.span_height,
                cell.span_width,
            )
            for cell in row.cells
            if not cell.is_spanned
        ]

    def _chart(self, chart: Any) -> Iterator[Block]:
        if chart.has_title:
            yield Block("paragraph", self._placed(chart.chart_title.text_frame.text))
        for plot in chart.plots:
            grid = [
                row_of(
                    GridCell(self._placed(name), True)
                    for name in ["", *(s.name for s in plot.series)]
                )
            ]
            for name, *values in zip(
                plot.categories, *(s.values for s in plot.series), strict=False
            ):
                texts = [name, *("" if value is None else f"{value:.15g}" for value in values)]
                grid.append(row_of(GridCell(self._placed(text)) for text in texts))
            yield from table_blocks(grid)

    def _lines(self, element: Any) -> Iterator[list[Piece]]:
        for paragraph in element.iter(qn("a:p")):
            for line in "".join(map(_run_text, paragraph)).split("\n"):
                if line.strip():
                    yield self._placed(line.strip())

    def _placed(self, text: str) -> list[Piece]:
        return cleaned(text, next(self.lines), page=self.number)


def _run_text(run: Any) -> str:
    if run.tag == qn("a:br"):
        return "\n"
    look = run.find(qn("a:rPr"))
    settings = {} if look is None else look.attrib
    if settings.get("strike", "noStrike") != "noStrike":
        return ""
    text = run.findtext(qn("a:t")) or ""
    return raised(text) if float(settings.get("baseline", "0").rstrip("%")) > 0 else text


def _box(shape: Any) -> _Box:
    left, top = shape.left or 0, shape.top or 0
    return _Box((left, left + (shape.width or 0)), (top, top + (shape.height or 0)), shape)


def _groups(boxes: list[_Box]) -> list[list[_Box]]:
    """Cuts at the widest gap, again and again, until a group is one column or one row of boxes."""
    cuts = [_widest_gap(boxes, "across"), _widest_gap(boxes, "down")]
    in_order = sorted(boxes, key=lambda box: (box.down[0], box.across[0]))
    (across, _, _), (down, _, _) = cuts
    is_one_row = not down and len(boxes) <= 2
    if (
        not across
        and all(not _widest_gap(part, "across")[0] for part in _rows(in_order))
        or is_one_row
    ):
        return [in_order]
    gap, before, after = max(cuts, key=lambda cut: cut[0])
    return [*_groups(before), *_groups(after)] if gap else [in_order]


def _rows(boxes: list[_Box]) -> list[list[_Box]]:
    gap, before, after = _widest_gap(boxes, "down")
    return [*_rows(before), *_rows(after)] if gap else [boxes]


def _widest_gap(boxes: list[_Box], direction: str) -> tuple[int, list[_Box], list[_Box]]:
    """Its size, or 0 if there is none, and the boxes on each side. Boxes that touch have a gap."""
    boxes = sorted(boxes, key=lambda box: getattr(box, direction))
    ends = itertools.accumulate((getattr(box, direction)[1] for box in boxes), max)
    gaps = [getattr(box, direction)[0] - end + 1 for box, end in zip(boxes[1:], ends, strict=False)]
    if max(gaps, default=0) <= 0:
        return 0, boxes, []
    place = gaps.index(max(gaps)) + 1
    return max(gaps), boxes[:place], boxes[place:]
