"""Excel 2003's XML, which many systems export under the name .xls."""

import re
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from dureader_ask.parsing.blocks import raised
from dureader_ask.parsing.limits import check_cells
from dureader_ask.parsing.office.trees import attribute, child, is_on, name_of, parsed
from dureader_ask.parsing.sheets.number_formats import EPOCH, LOCAL_FORMATS
from dureader_ask.parsing.sheets.sheet import THINNEST, Sheet

_NAMED_FORMATS = {
    "General Number": "General", "General Date": LOCAL_FORMATS[22], "Long Date": LOCAL_FORMATS[31],
    "Medium Date": LOCAL_FORMATS[14], "Short Date": LOCAL_FORMATS[14], "Long Time": "h:mm:ss",
    "Medium Time": "h:mm AM/PM", "Short Time": "h:mm", "Currency": LOCAL_FORMATS[7],
    "Euro Currency": "€#,##0.00", "Fixed": "0.00", "Standard": "#,##0.00", "Percent": "0.00%",
    "Scientific": "General", "Yes/No": '"Yes";"Yes";"No"', "True/False": '"True";"True";"False"',
    "On/Off": '"On";"On";"Off"',
}  # fmt: skip


def read_xml_2003(text: str, notes: list[str]) -> list[Sheet]:
    check_cells(text.count("Data>"))
    book = parsed(re.sub(r"^\s*<\?xml.*?\?>", "", text).encode())  # it is decoded already
    styles = {attribute(style, "ID"): style for style in book.iter("{*}Style")}
    sheets = []
    for worksheet in book.findall("{*}Worksheet"):
        sheet = Sheet(attribute(worksheet, "Name") or "", EPOCH)
        if "Hidden" in (worksheet.findtext("{*}WorksheetOptions/{*}Visible") or ""):
            notes.append(f"the hidden sheet {sheet.name} is not read")
            continue
        of_columns: dict[int, str | None] = {}
        for columns, column in _numbered(worksheet, "{*}Table/{*}Column", "Span"):
            of_columns |= dict.fromkeys(columns, attribute(column, "StyleID"))
            sheet.hidden_columns.update(columns if _hides(column, "Width") else ())
        for rows, row in _numbered(worksheet, "{*}Table/{*}Row", "Span"):
            sheet.hidden_rows.update(rows[:1] if _hides(row, "Height") else ())
            for columns, cell in _numbered(row, "{*}Cell", "MergeAcross"):
                style = (
                    attribute(cell, "StyleID")
                    or attribute(row, "StyleID")
                    or of_columns.get(columns[0])
                )
                _put(sheet, rows[0], columns, cell, styles.get(style))
        sheets.append(sheet.finish(notes))
    return sheets


def _hides(element: Any, size: str) -> bool:
    return is_on(attribute(element, "Hidden")) or float(attribute(element, size) or 9) < THINNEST


def _numbered(parent: Any, path: str, more: str) -> Iterator[tuple[range, Any]]:
    """Each takes the next free places, unless it names its own."""
    free = 0
    for element in parent.findall(path):
        start = int(attribute(element, "Index") or free + 1) - 1
        free = start + 1 + min(int(attribute(element, more) or 0), 16_384)
        yield range(start, free), element


def _put(sheet: Sheet, row: int, columns: range, cell: Any, style: Any) -> None:
    if (data := child(cell, "Data")) is None:
        sheet.uncomputed += attribute(cell, "Formula") is not None
        return
    code = attribute(child(style, "NumberFormat"), "Format") or ""
    kind, text = attribute(data, "Type"), _text(data)
    value: str | float = text
    if text.strip() and kind in ("Number", "Boolean"):
        value = (
            bool(int(text)) if kind == "Boolean" else int(text) if text.isdigit() else float(text)
        )
    elif text.strip() and kind == "DateTime":
        value = (datetime.fromisoformat(text.strip()[:19]) - EPOCH).total_seconds() / 86_400
        code = code or LOCAL_FORMATS[22 if value % 1 else 14]
    if not is_on(attribute(child(style, "Font"), "StrikeThrough")):
        sheet.put(row, columns[0], value, _NAMED_FORMATS.get(code, code))
    ink, ground = (attribute(child(style, part), "Color") for part in ("Font", "Interior"))
    if ink and ink.upper() == (ground or "#FFFFFF").upper() and not attribute(style, "Parent"):
        sheet.hide(row, columns[0])
    height = 1 + int(attribute(cell, "MergeDown") or 0)
    sheet.merged += [(range(row, row + height), columns)] if height * len(columns) > 1 else []


def _text(element: Any) -> str:
    text = (element.text or "") + "".join(_text(part) + (part.tail or "") for part in element)
    return {"S": "", "Sup": raised(text)}.get(name_of(element), text)
