"""Excel's files as grids of what is shown. Only the cells that hold something are visited."""

import io
import re
import zipfile
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from dureader.documents.parsing.blocks import Block, Piece, cleaned, raised
from dureader.documents.parsing.cell_formats import LOCAL_FORMATS, shown
from dureader.documents.parsing.grid import Grid, GridCell, Row
from dureader.documents.parsing.limits import check_cells
from dureader.documents.parsing.tables import table_blocks
from dureader.errors import Unreadable

_UNNAMED = re.compile(r"(?:sheet|工作表)\s?\d*", re.IGNORECASE)


@dataclass
class Sheet:
    """Rows and columns count from 0."""

    name: str
    rows: dict[int, Row] = field(default_factory=dict)
    merged: list[tuple[range, range]] = field(default_factory=list)
    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)

    def put(self, row: int, column: int, text: str) -> None:
        if text := re.sub(r"\s*\n\s*", " ", text.replace("_x000D_", "")).strip():
            self.rows.setdefault(row, {})[column] = GridCell(cleaned(text, row))

    def grid(self) -> Grid:
        """One empty row stands for any number of them."""
        grid: Grid = []
        before = -1
        for number in sorted(self.rows):
            if number not in self.hidden_rows:
                grid += [{}] if grid and number > before + 1 else []
                cells = self.rows[number].items()
                grid.append({c: cell for c, cell in cells if c not in self.hidden_columns})
            before = number
        return grid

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
        return self


def sheet_blocks(sheets: Iterable[Sheet]) -> Iterator[Block]:
    for sheet in sheets:
        if sheet.rows:
            yield Block("heading", [] if _UNNAMED.fullmatch(sheet.name) else [Piece(sheet.name)], 1)
            yield from table_blocks(sheet.grid())


def read_xlsx(data: bytes, notes: list[str]) -> list[Sheet]:
    import openpyxl

    with zipfile.ZipFile(io.BytesIO(data)) as package:
        parts = [name for name in package.namelist() if "worksheets/" in name]
        check_cells(sum(package.read(name).count(b"</c>") for name in parts))
    book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, rich_text=True)
    sheets = []
    for worksheet in book.worksheets:
        if worksheet.sheet_state == "visible":
            sheets.append(_xlsx_sheet(book, worksheet, notes).finish(notes))
        else:
            notes.append(f"the hidden sheet {worksheet.title} is not read")
    return sheets


def read_xls(data: bytes, notes: list[str]) -> list[Sheet]:
    import xlrd

    try:
        book = xlrd.open_workbook(
            file_contents=data, formatting_info=True, ragged_rows=True, logfile=io.StringIO()
        )
    except xlrd.XLRDError as error:
        if "encrypted" in str(error):
            raise Unreadable("it is locked with a password") from None
        raise
    check_cells(sum(s.row_len(row) for s in book.sheets() for row in range(s.nrows)))
    sheets = []
    for worksheet in book.sheets():
        if worksheet.visibility:
            notes.append(f"the hidden sheet {worksheet.name} is not read")
        else:
            sheets.append(_xls_sheet(book, worksheet).finish(notes))
    return sheets


def _xlsx_sheet(book: Any, worksheet: Any, notes: list[str]) -> Sheet:
    """Through openpyxl's own parser. Its worksheets either fill in every empty cell, or know
    nothing of merged and hidden ones; so this needs a few of its private names."""
    from openpyxl.styles.numbers import BUILTIN_FORMATS, BUILTIN_FORMATS_MAX_SIZE
    from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser

    sheet, uncomputed = Sheet(worksheet.title), []
    custom = dict(enumerate(book._number_formats, BUILTIN_FORMATS_MAX_SIZE))
    codes = BUILTIN_FORMATS | LOCAL_FORMATS | custom

    class Parser(WorkSheetParser):
        def parse_cell(self, element: Any) -> Any:
            cell = super().parse_cell(element)
            if cell["value"] is None and cell["data_type"] == "n":
                uncomputed.extend(element.findall(FORMULA_TAG))
            return cell

    with worksheet._get_source() as source:
        parser = Parser(source, worksheet._shared_strings, data_only=True, rich_text=True)
        for row, cells in parser.parse():
            for cell in cells:
                style = book._cell_styles[cell["style_id"] or 0]
                if cell["value"] is not None and not book._fonts[style.fontId].strike:
                    text = _text(cell["value"], codes.get(style.numFmtId, ""), book.epoch)
                    sheet.put(row - 1, cell["column"] - 1, text)
    for area in parser.merged_cells.mergeCell if parser.merged_cells else []:
        sheet.merged.append(
            (range(area.min_row - 1, area.max_row), range(area.min_col - 1, area.max_col))
        )
    sheet.hidden_rows = {
        int(row) - 1 for row, said in parser.row_dimensions.items() if _hides(said)
    }
    for said in filter(_hides, parser.column_dimensions.values()):
        sheet.hidden_columns.update(range(int(said["min"]) - 1, int(said["max"])))
    if uncomputed:
        notes.append(
            f"formulas in the sheet {sheet.name} have no stored value ({len(uncomputed)}); "
            "open it in Excel and save it"
        )
    return sheet


def _xls_sheet(book: Any, worksheet: Any) -> Sheet:
    import xlrd

    sheet = Sheet(worksheet.name)
    epoch = datetime(1904, 1, 1) if book.datemode else datetime(1899, 12, 30)
    for row in range(worksheet.nrows):
        for column, cell in enumerate(worksheet.row(row)):
            style, value = book.xf_list[cell.xf_index], cell.value
            if cell.ctype == xlrd.XL_CELL_ERROR:
                value = xlrd.error_text_from_code.get(value, "#N/A")
            elif cell.ctype == xlrd.XL_CELL_BOOLEAN:
                value = bool(value)
            code = (
                LOCAL_FORMATS.get(style.format_key) or book.format_map[style.format_key].format_str
            )
            if not book.font_list[style.font_index].struck_out:
                sheet.put(row, column, _text(value, code or "", epoch))
    sheet.merged = [(range(*area[:2]), range(*area[2:])) for area in worksheet.merged_cells]
    sheet.hidden_rows = {row for row, info in worksheet.rowinfo_map.items() if info.hidden}
    sheet.hidden_columns = {column for column, info in worksheet.colinfo_map.items() if info.hidden}
    return sheet


def _text(value: Any, code: str, epoch: datetime) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return shown(value, code, epoch)
    return "".join(map(_run_text, value)) if isinstance(value, list) else str(value)


def _run_text(run: Any) -> str:
    """Of a part of a cell that has several fonts."""
    if isinstance(run, str):
        return run
    if run.font.strike:
        return ""
    return raised(run.text) if run.font.vertAlign == "superscript" else str(run.text)


def _hides(attributes: dict[str, str]) -> bool:
    return attributes.get("hidden") in ("1", "true")


def _inside(numbers: list[int], wanted: range) -> list[int]:
    return numbers[bisect_left(numbers, wanted.start) : bisect_left(numbers, wanted.stop)]
