"""Gathers the paragraphs of a .doc file into tables. A row's last mark holds its geometry."""

from bisect import bisect
from itertools import groupby
from typing import Any, NamedTuple

from lxml.builder import E

from dureader_ask.parsing.office.compound import numbers_at
from dureader_ask.parsing.word.doc_definitions import valued
from dureader_ask.parsing.word.doc_file import TABLE_DEFINITION, Codes, cell_merges, value

_IN_TABLE, _DEPTH, _IS_HEADER = 0x2416, 0x6649, 0x3404
_ENDS_ROW, _ENDS_INNER_ROW, _ENDS_INNER_CELL = 0x2417, 0x244C, 0x244B
_NEAR = 30  # twentieths of a point; edges that close are one


class Paragraph(NamedTuple):
    element: Any
    codes: Codes
    ends_cell: bool  # of an outermost table
    is_deleted: bool

    @property
    def depth(self) -> int:
        return value(self.codes, _DEPTH, value(self.codes, _IN_TABLE))


def with_tables(paragraphs: list[Paragraph], notes: list[str], depth: int = 0) -> list[Any]:
    elements = []
    for is_deeper, group in groupby(paragraphs, key=lambda paragraph: paragraph.depth > depth):
        run = list(group)
        elements += _table(run, notes, depth + 1) if is_deeper else [p.element for p in run]
    return elements


def _table(paragraphs: list[Paragraph], notes: list[str], depth: int) -> list[Any]:
    rows: list[tuple[Codes, list[list[Any]]]] = []
    cells: list[list[Any]] = []
    inside: list[Paragraph] = []
    for paragraph in paragraphs:
        codes, is_own = paragraph.codes, paragraph.depth == depth
        if is_own and value(codes, _ENDS_ROW if depth == 1 else _ENDS_INNER_ROW):
            has_text = any(next(e.iter("t"), None) is not None for cell in cells for e in cell)
            rows += [(codes, cells)] if has_text or not paragraph.is_deleted else []
            cells = []
            continue
        inside.append(paragraph)
        if is_own and (paragraph.ends_cell if depth == 1 else value(codes, _ENDS_INNER_CELL)):
            cells.append(with_tables(inside, notes, depth))
            inside = []
    rest = [element for cell in cells for element in cell] + [p.element for p in inside]
    if rest or any(
        codes.get(TABLE_DEFINITION, b"")[:1] != bytes([len(own)]) for codes, own in rows
    ):
        notes.append("a table's columns are unclear, so it is read as lines")
        return [element for _, own in rows for cell in own for element in cell] + rest
    sides = [numbers_at(codes[TABLE_DEFINITION], 1, len(own) + 1, "h") for codes, own in rows]
    edges: list[int] = []
    for side in sorted({side for row in sides for side in row}):
        edges += [side] if not edges or side > edges[-1] + _NEAR else []
    table = E("tbl", E("tblGrid", *(E("gridCol") for _ in edges[1:])))
    for (codes, own), row_sides in zip(rows, sides, strict=True):
        table.append(_row(codes, own, [bisect(edges, side) - 1 for side in row_sides]))
    return [table]


def _row(codes: Codes, cells: list[list[Any]], columns: list[int]) -> Any:
    look = E(
        "trPr", valued("gridBefore", columns[0]), valued("tblHeader", value(codes, _IS_HEADER))
    )
    row = E("tr", look)
    for number, (across, down) in enumerate(cell_merges(codes, len(cells))):
        look = E("tcPr", valued("gridSpan", max(columns[number + 1] - columns[number], 1)))
        look.extend(E(name) for name, is_set in (("hMerge", across), ("vMerge", down)) if is_set)
        row.append(E("tc", look, *cells[number]))
    return row
