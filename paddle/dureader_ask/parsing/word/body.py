"""From Word's tree of paragraphs and tables to blocks."""

import itertools
import re
from collections.abc import Callable, Iterator
from typing import Any

from dureader_ask.parsing.blocks import Block, Piece, cleaned, joined, text_of
from dureader_ask.parsing.grid import Grid, GridCell, Row
from dureader_ask.parsing.limits import check_cells
from dureader_ask.parsing.notes import PICTURES
from dureader_ask.parsing.office.drawings import LARGE_PICTURE, Related, graphic_blocks
from dureader_ask.parsing.office.trees import (
    attribute,
    child,
    is_on,
    name_of,
    shown,
    value_of,
)
from dureader_ask.parsing.plain import PAGE_NUMBER, classified
from dureader_ask.parsing.tables import table_blocks
from dureader_ask.parsing.word.numbers import Numbering
from dureader_ask.parsing.word.runs import Runs
from dureader_ask.parsing.word.styles import Settings, Styles, setting

_BODY_TEXT = 9  # as an outline level
_BOLD_LEVEL = 10
_MOST_COLUMNS = 1000


class Body:
    """`related` and `embedded` give what an id stands for: a part's bytes, or a chunk's blocks."""

    def __init__(
        self,
        styles: Any,
        numbering: Any,
        notes: list[str],
        related: Related = lambda _: b"",
        embedded: Callable[[str], Iterator[Block]] = lambda _: iter(()),
    ) -> None:
        self.styles, self.numbering = Styles(styles), Numbering(numbering)
        self.notes, self.related, self.embedded = notes, related, embedded
        self.runs, self.lines = Runs(self.styles, notes), itertools.count()

    def document(self, body: Any, footnotes: list[Any], margins: list[Any]) -> Iterator[Block]:
        """`margins` are the pages' headers and footers. Each of their texts is read once."""
        yield from self.blocks(body)
        for tree in footnotes:
            yield Block("heading", [], 1)  # it is not a part of the last chapter
            yield from self.blocks(tree)
        yield Block("heading", [], 1)
        blocks = {block.text: block for tree in margins for block in self.blocks(tree)}
        for text, block in blocks.items():
            if not PAGE_NUMBER.fullmatch(text):
                yield block if block.cells else Block("paragraph", block.pieces)

    def blocks(self, parent: Any) -> Iterator[Block]:
        tables: list[Any] = []  # with only empty lines between them, as where a page ended
        carried = ""  # the text of paragraphs whose end is deleted or hidden
        elements = list(shown(parent, "p", "tbl", "altChunk"))
        for element, following in zip(elements, [*elements[1:], None], strict=False):
            name = name_of(element)
            if (
                name == "p"
                and tables
                and next(element.iter("{*}t", "{*}sym", "{*}drawing"), None) is None
            ):
                continue
            if tables and not (name == "tbl" and _width(element) == _width(tables[0])):
                yield from self._table(tables)
                tables = []
            if name == "tbl":
                tables.append(element)
            elif name == "altChunk":
                yield from self.embedded(attribute(element, "id") or "")
            else:
                settings = self.styles.of_paragraph(element)
                text, is_bold, drawings = self.runs.of(element, settings)
                carried += text
                can_join = following is not None and name_of(following) == "p"
                if self._has_its_end(element, settings) or (carried and not can_join):
                    yield from self._paragraph(carried, is_bold, settings)
                    carried = ""
                for drawing in drawings:
                    yield from self._drawing(drawing)
        yield from self._table(tables)

    def _has_its_end(self, paragraph: Any, settings: Settings) -> bool:
        mark = self.styles.of_run(child(paragraph, "pPr"), settings)
        return not ("del" in mark or "moveFrom" in mark or is_on(setting(mark, "vanish")))

    def _paragraph(self, text: str, is_bold: bool, settings: Settings) -> Iterator[Block]:
        label, level = self._label(settings), self._heading_level(settings)
        lines = [line.strip() for line in text.split("\n") if line.strip()]
        if lines and label:
            lines[0] = f"{label} {lines[0]}"
        parts = list(map(self._placed, lines))
        if level is not None and parts:
            yield Block("heading", joined(parts), level)
            return
        for block in (block for pieces in parts for block in classified(pieces)):
            if block.kind != "heading" and is_bold and _may_head(block.text):
                block.kind, block.level = "heading", _BOLD_LEVEL
            elif block.kind == "paragraph" and label is not None and not label.startswith("第"):
                block.kind = "item"
            yield block

    def _drawing(self, drawing: Any) -> Iterator[Block]:
        if any(is_on(look.get("hidden")) for look in shown(drawing, "docPr")) or any(
            re.search(r"visibility:\s*hidden", shape.get("style", "")) for shape in drawing
        ):
            self.notes.append("a hidden shape is not read")
            return
        if name_of(drawing) == "object":
            self.notes.append("an embedded object, such as an old equation, is not read")
        elif any(True for _ in shown(drawing, "imagedata")):
            self.notes.append(PICTURES)
        for box in shown(drawing, "txbxContent"):
            yield from self.blocks(box)
        for graphic in shown(drawing, "graphicData"):
            yield from graphic_blocks(graphic, self.related, self._placed, self.notes)
            areas = (int(size.get("cx")) * int(size.get("cy")) for size in shown(drawing, "extent"))
            if child(graphic, "pic") is not None and sum(areas) > LARGE_PICTURE:
                self.notes.append(PICTURES)

    def _placed(self, text: str) -> list[Piece]:
        return cleaned(text, next(self.lines))

    def _label(self, settings: Settings) -> str | None:
        if not (list_id := setting(settings, "numId")):
            return None
        level = setting(settings, "ilvl")
        of_style = self.numbering.level_of_style
        return self.numbering.next_label(
            list_id, int(level) if level else of_style(list_id, setting(settings, "pStyle"))
        )

    def _heading_level(self, settings: Settings) -> int | None:
        name, level = self.styles.name(settings), setting(settings, "outlineLvl")
        if level and int(level) < _BODY_TEXT:
            return min(int(level) + 1, 6)
        if name.startswith("heading ") and name[-1].isdigit() and not level:
            return min(int(name[-1]), 6)
        return 0 if name == "title" else None

    def _table(self, parts: list[Any]) -> Iterator[Block]:
        rows: list[list[Any]] = []
        for part in parts:  # after an empty row, a header is looked for again
            kept = (row for row in shown(part, "tr") if value_of(row, "trPr/del") is None)
            rows.append([])
            for row in kept:
                if is_on(value_of(row, "trPr/hidden")) or _has_no_height(row):
                    self.notes.append("a hidden row of a table is not read")
                else:
                    rows.append(list(shown(row, "tc")))
        check_cells(sum(map(len, rows)))
        if all(len(cells) < 2 for cells in rows):  # only a frame around some text
            yield from (block for cells in rows for cell in cells for block in self.blocks(cell))
            return
        grid: Grid = []
        nested: list[Block] = []
        for cells in rows:
            grid.append(self._row(cells, grid[-1], nested) if cells else {})
        yield from table_blocks(grid)
        yield from nested

    def _row(self, cells: list[Any], above: Row, nested: list[Block]) -> Row:
        """Adds the rows of the tables inside it to `nested`."""
        row: Row = {}
        properties = cells[0].getparent()
        column = int(value_of(properties, "trPr/gridBefore") or 0)
        for element in cells:
            blocks = list(self.blocks(element))
            cell: GridCell | None = GridCell(
                joined(block.pieces for block in blocks if block.kind != "row"),
                is_marked=value_of(properties, "trPr/tblHeader") in ("", "1", "true"),
            )
            if value_of(element, "tcPr/vMerge") in ("", "continue") and not blocks:
                cell = above.get(column)
            elif value_of(element, "tcPr/hMerge") in ("", "continue") and not blocks:
                cell = row.get(column - 1)
            width = min(int(value_of(element, "tcPr/gridSpan") or 1), _MOST_COLUMNS)
            for block in (block for block in blocks if block.kind == "row"):
                beside = row[min(row)].pieces if row else []
                block.title = text_of([*beside[:1], Piece(" "), Piece(block.title)]).strip()[:100]
                nested.append(block)
            if cell and cell.text:
                row.update(dict.fromkeys(range(column, column + width), cell))
            column += width
        return row


def _has_no_height(row: Any) -> bool:
    height = child(row, "trPr/trHeight")  # in twentieths of a point; 0 is automatic
    return attribute(height, "hRule") == "exact" and 0 < float(attribute(height, "val") or 0) <= 20


def _width(table: Any) -> int:
    return len(table.findall("{*}tblGrid/{*}gridCol"))


def _may_head(text: str) -> bool:
    """A short bold line heads what follows, unless it says something itself."""
    return len(text) <= 30 and not any(mark in text for mark in "。，；：:！")
