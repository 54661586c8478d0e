"""A .xls or .et workbook, through xlrd. It skips text boxes, so their records are read here."""

import io
import re
from collections.abc import Iterator
from datetime import datetime
from typing import Any

import xlrd

from dureader_ask.parsing.blocks import Block, cleaned, raised
from dureader_ask.parsing.limits import check_cells
from dureader_ask.parsing.notes import PICTURES
from dureader_ask.parsing.office.compound import number_at
from dureader_ask.parsing.office.converting import Foreign
from dureader_ask.parsing.office.symbols import in_font
from dureader_ask.parsing.sheets.number_formats import EPOCH, LOCAL_FORMATS, has_colour
from dureader_ask.parsing.sheets.sheet import THINNEST, Sheet

# Records, as in Microsoft's [MS-XLS].
_END, _CONTINUE, _OBJECT, _SHEET, _DRAWING, _TEXT = 0x0A, 0x3C, 0x5D, 0x85, 0xEC, 0x1B6
_FORMULA, _UNCALCULATED, _CONDITIONS = 0x06, 0x5E, 0x1B0
_ZERO, _EMPTY = bytes(8), b"\x03\0\0\0\0\0\xff\xff"  # a formula's stored values
_PICTURE, _COMMENT = 0x08, 0x19  # kinds of objects
_HIDDEN_SHAPE = re.compile(rb"\xbf\x03(....)", re.DOTALL)


def read_xls(stream: bytes, notes: list[str]) -> list[Sheet]:
    """`stream` holds the workbook's records."""
    try:
        book = xlrd.open_workbook(
            file_contents=stream, formatting_info=True, ragged_rows=True, logfile=io.StringIO()
        )
    except xlrd.XLRDError as error:
        if "encrypted" in str(error):
            # Perhaps with Excel's own password, which only protects it from changes.
            raise Foreign("it is locked with a password") from None
        raise
    check_cells(sum(s.row_len(row) for s in book.sheets() for row in range(s.nrows)))
    starts = [
        number_at(data, 0) for kind, data in _records(stream, 0) if kind == _SHEET and not data[5]
    ]
    sheets = []
    for number, worksheet in enumerate(book.sheets()):
        if worksheet.visibility:
            notes.append(f"the hidden sheet {worksheet.name} is not read")
            continue
        uncomputed = _uncomputed(stream, starts[number]) if book.biff_version == 80 else set()
        sheet = _sheet(book, worksheet, uncomputed, notes)
        if book.biff_version == 80 and _CONDITIONS not in dict(_records(stream, starts[number])):
            for place in _blending(book, worksheet):
                sheet.hide(*place)
        for text in _boxes(stream, starts[number], notes) if book.biff_version == 80 else ():
            sheet.boxes += [Block("paragraph", cleaned(line, 0)) for line in text.splitlines()]
        sheets.append(sheet.finish(notes))
    return sheets


def _sheet(book: Any, worksheet: Any, uncomputed: set[tuple[int, int]], notes: list[str]) -> Sheet:
    sheet = Sheet(worksheet.name, datetime(1904, 1, 1) if book.datemode else EPOCH)
    sheet.uncomputed = len(uncomputed)
    for row in range(worksheet.nrows):
        for column, cell in enumerate(worksheet.row(row)):
            style, value = book.xf_list[cell.xf_index], cell.value
            if (row, column) in uncomputed:
                continue
            if cell.ctype == xlrd.XL_CELL_TEXT:
                runs = [
                    (0, style.font_index),
                    *worksheet.rich_text_runlist_map.get((row, column), []),
                ]
                ends = [start for start, _ in runs[1:]] + [len(value)]
                value = "".join(
                    _run_text(value[start:end], book.font_list[font], notes)
                    for (start, font), end in zip(runs, ends, strict=True)
                )
            elif book.font_list[style.font_index].struck_out:
                continue
            elif cell.ctype == xlrd.XL_CELL_ERROR:
                value = xlrd.error_text_from_code.get(value, "#N/A")
            elif cell.ctype == xlrd.XL_CELL_BOOLEAN:
                value = bool(value)
            code = (
                LOCAL_FORMATS.get(style.format_key) or book.format_map[style.format_key].format_str
            )
            sheet.put(row, column, value, code or "", book.font_list[style.font_index].weight > 500)
    sheet.merged = [(range(*area[:2]), range(*area[2:])) for area in worksheet.merged_cells]
    sheet.hidden_rows = {
        row
        for row, info in worksheet.rowinfo_map.items()
        if info.hidden or info.height < 20 * THINNEST
    }
    # A width is in 256ths of a character.
    columns = worksheet.colinfo_map.items()
    sheet.hidden_columns = {c for c, info in columns if info.hidden or info.width < 50 * THINNEST}
    return sheet


def _blending(book: Any, worksheet: Any) -> Iterator[tuple[int, int]]:
    """The cells in the colour of their ground."""
    styles = set()
    for number, style in enumerate(book.xf_list):
        ink = book.colour_map.get(book.font_list[style.font_index].colour_index) or (0, 0, 0)
        grounds = {
            0: (255, 255, 255),
            1: book.colour_map.get(style.background.pattern_colour_index),
        }
        code = getattr(book.format_map.get(style.format_key), "format_str", None) or ""
        if ink == grounds.get(style.background.fill_pattern) and not has_colour(code):
            styles.add(number)
    for row in range(worksheet.nrows) if styles else ():
        yield from (
            (row, c) for c, cell in enumerate(worksheet.row(row)) if cell.xf_index in styles
        )


def _uncomputed(stream: bytes, start: int) -> set[tuple[int, int]]:
    """A program that cannot calculate stores the same for each formula: nothing, or else 0 and a
    request to calculate it on loading."""
    cells, values, is_requested = set(), set(), False
    for kind, data in _records(stream, start):
        is_requested |= kind == _UNCALCULATED or (kind == _FORMULA and bool(data[14] & 2))
        if kind == _FORMULA:
            cells.add((number_at(data, 0, "H"), number_at(data, 2, "H")))
            values.add(data[6:14])
    return cells if values == {_EMPTY} or (values == {_ZERO} and is_requested) else set()


def _run_text(text: str, font: Any, notes: list[str]) -> str:
    text = "" if font.struck_out else in_font(text, font.name, notes)
    return raised(text) if font.escapement == 1 else text


def _boxes(stream: bytes, start: int, notes: list[str]) -> Iterator[str]:
    """A shape's drawing is followed by its object, and that by its text in further records."""
    drawing, text, length = b"", "", 0
    is_hidden = is_comment = False
    for kind, data in _records(stream, start):
        if kind == _CONTINUE and len(text) < length:
            text += data[1:].decode("utf-16-le" if data[0] & 1 else "latin-1", "replace")
            if len(text) >= length and not is_comment:
                notes += ["a hidden shape is not read"] if is_hidden else []
                yield "" if is_hidden else text
        elif kind in (_DRAWING, _CONTINUE):
            drawing = data
        elif kind == _OBJECT:
            flags = [number_at(found, 0) for found in _HIDDEN_SHAPE.findall(drawing)]
            notes += [PICTURES] if data[4] == _PICTURE else []
            is_hidden, is_comment = any(f & 0x20002 == 0x20002 for f in flags), data[4] == _COMMENT
        elif kind == _TEXT:
            text, length = "", number_at(data, 10, "H")


def _records(stream: bytes, at: int) -> Iterator[tuple[int, bytes]]:
    """To the end of a sheet, or of the workbook's own part. A chart lies inside with its own."""
    depth = 0
    while at + 4 <= len(stream):
        kind, size = number_at(stream, at, "H"), number_at(stream, at + 2, "H")
        yield kind, stream[at + 4 : at + 4 + size]
        depth += (kind & 0xF1FF == 9 or kind == 0x809) - (kind == _END)
        if not depth:
            return
        at += 4 + size
