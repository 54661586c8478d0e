"""A sheet of any format: the cells that hold something, and what is merged or hidden."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime

from dureader_ask.parsing.blocks import Block, Piece, cleaned
from dureader_ask.parsing.grid import Grid, GridCell, Row, without_columns
from dureader_ask.parsing.limits import check_cells
from dureader_ask.parsing.sheets.number_formats import shown_number, shown_text
from dureader_ask.parsing.tables import table_blocks

THINNEST = 1.0  # points; a lower row or a narrower column shows nothing
_UNNAMED = re.compile(r"(?:sheet|工作表)\s?\d*", re.IGNORECASE)


@dataclass
class Sheet:
    """Rows and columns count from 0."""

    name: str
    epoch: datetime  # its day 0
    rows: dict[int, Row] = field(default_factory=dict)
    merged: list[tuple[range, range]] = field(default_factory=list)
    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)
    hidden_by_format: int = 0
    uncomputed: int = 0  # formulas
    boxes: list[Block] = field(default_factory=list)  # text that lies over the cells

    def put(self, row: int, column: int, value: object, code: str, is_bold: bool = False) -> None:
        """`code` is the cell's number format."""
        if isinstance(value, bool):
            text = shown_text(str(value).upper(), code)
        elif isinstance(value, int | float):
            text = shown_number(value, code, self.epoch)
        else:
            text = shown_text(str(value), code) if value else ""
        if text := re.sub(r"\s*\n\s*", " ", text.replace("_x000D_", "")).strip():
            self.rows.setdefault(row, {})[column] = GridCell(cleaned(text, row), is_bold=is_bold)
        elif value and str(value).strip():
            self.hidden_by_format += 1

    def hide(self, row: int, column: int) -> None:
        """A cell in the colour of its ground."""
        self.hidden_by_format += self.rows.get(row, {}).pop(column, None) is not None

    def grid(self) -> Grid:
        """One empty row stands for any number of them."""
        grid: Grid = []
        before = -1
        for number in sorted(self.rows):
            if number not in self.hidden_rows:
                grid += [{}] if grid and number > before + 1 else []
                grid.append(self.rows[number])
            before = number
        return without_columns(grid, self.hidden_columns)

    def finish(self, notes: list[str]) -> "Sheet":
        """Spreads each merged cell over the rows and columns that hold anything."""
        rows = sorted(self.rows)
        columns = sorted({column for row in self.rows.values() for column in row})
        places = 0
        for merged_rows, merged_columns in self.merged:
            if cell := self.rows.get(merged_rows[0], {}).get(merged_columns[0]):
                down = _inside(rows, merged_rows)
                across = merged_columns[: columns[-1] + 1 - merged_columns[0]]
                check_cells(places := places + len(down) * len(across))
                for number in down:
                    self.rows[number].update(dict.fromkeys(across, cell))
        for kind, hidden in (
            ("rows", self.hidden_rows & set(rows)),
            ("columns", self.hidden_columns & set(columns)),
        ):
            if hidden:
                notes.append(f"hidden {kind} of the sheet {self.name} are not read ({len(hidden)})")
        if self.hidden_by_format:
            notes.append(
                f"cells of the sheet {self.name} that their format or colour hides are not read "
                f"({self.hidden_by_format})"
            )
        if self.uncomputed:
            notes.append(
                f"uncomputed formulas in the sheet {self.name} have no stored value "
                f"({self.uncomputed}); open it in Excel and save it"
            )
        return self


def sheet_blocks(sheets: Iterable[Sheet]) -> Iterator[Block]:
    for sheet in sheets:
        if sheet.rows or sheet.boxes:
            yield Block("heading", [] if _UNNAMED.fullmatch(sheet.name) else [Piece(sheet.name)], 1)
            yield from table_blocks(sheet.grid())
            yield from sheet.boxes


def _inside(numbers: list[int], wanted: range) -> list[int]:
    return numbers[bisect_left(numbers, wanted.start) : bisect_left(numbers, wanted.stop)]
