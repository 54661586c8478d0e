"""A .xlsx workbook, through openpyxl. Only the cells that hold something are visited."""

import io
import warnings
from collections.abc import Iterator
from typing import Any

import openpyxl
from openpyxl.styles.numbers import BUILTIN_FORMATS, BUILTIN_FORMATS_MAX_SIZE
from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser
from openpyxl.worksheet.cell_range import CellRange

from dureader_ask.parsing.blocks import Block, cleaned, raised
from dureader_ask.parsing.limits import check_cells
from dureader_ask.parsing.notes import PICTURES
from dureader_ask.parsing.office.drawings import graphic_blocks, text_lines
from dureader_ask.parsing.office.package import Part
from dureader_ask.parsing.office.symbols import in_font
from dureader_ask.parsing.office.trees import attribute, child, is_on, shown
from dureader_ask.parsing.sheets.number_formats import LOCAL_FORMATS, has_colour
from dureader_ask.parsing.sheets.sheet import THINNEST, Sheet


def read_xlsx(data: bytes, workbook: Part, notes: list[str]) -> list[Sheet]:
    parts = {part.name: part for part in workbook.of_kind("worksheet")}
    check_cells(sum(part.data.count(b"</c>") for part in parts.values()))
    # A program that cannot calculate stores 0 for each formula, and asks Excel to do it.
    is_calculated = not is_on(attribute(child(workbook.tree, "calcPr"), "fullCalcOnLoad"))
    sheets = []
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of styles and extensions, which hold no text
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, rich_text=True)
        for worksheet in book.worksheets:
            if worksheet.sheet_state != "visible":
                notes.append(f"the hidden sheet {worksheet.title} is not read")
                continue
            part = parts[worksheet._worksheet_path]
            sheet = _sheet(book, worksheet, part, is_calculated, notes)
            for drawing in part.of_kind("drawing"):
                sheet.boxes += _boxes(drawing, notes)
            sheets.append(sheet.finish(notes))
    return sheets


def _sheet(book: Any, worksheet: Any, part: Part, is_calculated: bool, notes: list[str]) -> Sheet:
    """Through openpyxl's own parser. Its worksheets either fill in every empty cell, or know
    nothing of merged and hidden ones; so this needs a few of its private names."""
    sheet = Sheet(worksheet.title, book.epoch)
    custom = dict(enumerate(book._number_formats, BUILTIN_FORMATS_MAX_SIZE))
    codes = BUILTIN_FORMATS | LOCAL_FORMATS | custom
    looks = [
        (codes.get(style.numFmtId, ""), book._fonts[style.fontId], _ground(book, style.fillId))
        for style in book._cell_styles
    ]
    blending = [_colour(book, font.color, "000000") == ground for _, font, ground in looks]
    unseen = []  # cells in the colour of their ground

    class Parser(WorkSheetParser):
        def parse_cell(self, element: Any) -> Any:
            cell = super().parse_cell(element)
            is_unknown = cell["value"] is None or (cell["value"] == 0 and not is_calculated)
            if is_unknown and cell["data_type"] == "n" and element.find(FORMULA_TAG) is not None:
                cell["value"], sheet.uncomputed = None, sheet.uncomputed + 1
            return cell

    with worksheet._get_source() as source:
        parser = Parser(source, worksheet._shared_strings, data_only=True, rich_text=True)
        for row, cells in parser.parse():
            for cell in cells:
                style = cell["style_id"] or 0
                value, (code, font, ground) = cell["value"], looks[style]
                blends = blending[style] and not has_colour(code)
                if isinstance(value, list):
                    seen = [r for r in value if not _blends(book, r, ground, blends)]
                    sheet.hidden_by_format += len(seen) < len(value)
                    value, blends = "".join(_run_text(run, font, notes) for run in seen), False
                elif isinstance(value, str):
                    value = in_font(value, font.name, notes)
                if value is not None and not font.strike:
                    sheet.put(row - 1, cell["column"] - 1, value, code, bool(font.b))
                    unseen += [(row, cell["column"])] if blends else []
    # A table's style, or a condition, may give a cell other colours than its own.
    areas = [CellRange(table.tree.get("ref")) for table in part.of_kind("table")]
    areas += [area for rule in parser.formatting for area in rule.sqref.ranges]
    for row, column in unseen:
        if not any(
            a.min_row <= row <= a.max_row and a.min_col <= column <= a.max_col for a in areas
        ):
            sheet.hide(row - 1, column - 1)
    for area in parser.merged_cells.mergeCell if parser.merged_cells else []:
        sheet.merged.append(
            (range(area.min_row - 1, area.max_row), range(area.min_col - 1, area.max_col))
        )
    sheet.hidden_rows = {
        int(row) - 1 for row, said in parser.row_dimensions.items() if _hides(said)
    }
    for said in filter(_hides, parser.column_dimensions.values()):
        sheet.hidden_columns.update(range(int(said["min"]) - 1, int(said["max"])))
    return sheet


def _boxes(drawing: Part, notes: list[str]) -> Iterator[Block]:
    """Text boxes and SmartArt. A chart only shows the cells again."""
    notes += [PICTURES] if any(True for _ in shown(drawing.tree, "pic")) else []
    for shape in shown(drawing.tree, "sp", "graphicFrame"):
        looks = [
            look
            for part in (shape, *shape.iterancestors("{*}grpSp"))
            for look in part.findall("*/{*}cNvPr")
        ]
        lines = list(text_lines(shape, notes))
        if any(is_on(look.get("hidden")) for look in looks):
            notes += ["a hidden shape is not read"] if lines else []
            continue
        yield from (Block("paragraph", cleaned(line, 0)) for line in lines)
        for graphic in shown(shape, "graphicData"):
            if child(graphic, "relIds") is not None:
                yield from graphic_blocks(
                    graphic,
                    lambda link: drawing.by_id(link).data,
                    lambda text: cleaned(text, 0),
                    notes,
                )


def _run_text(run: Any, cell_font: Any, notes: list[str]) -> str:
    """Of a part of a cell that has several fonts."""
    if isinstance(run, str):
        return in_font(run, cell_font.name, notes)
    text = "" if run.font.strike else in_font(str(run.text), run.font.rFont, notes)
    return raised(text) if run.font.vertAlign == "superscript" else text


def _hides(attributes: dict[str, str]) -> bool:
    points = float(attributes.get("ht") or 5 * float(attributes.get("width") or 9))
    return attributes.get("hidden") in ("1", "true") or points < THINNEST


def _colour(book: Any, colour: Any, automatic: str) -> object:
    """Equal for equal colours. Of a theme, only its white and its black are known."""
    if colour is None or colour.type == "auto":
        return automatic
    if colour.type == "indexed":
        known = book._colors[colour.indexed : colour.indexed + 1] if colour.indexed < 64 else []
        return known[0][-6:].upper() if known else automatic
    name = colour.rgb[-6:].upper() if colour.type == "rgb" else colour.theme
    return (name, colour.tint) if colour.tint else {0: "FFFFFF", 1: "000000"}.get(name, name)


def _ground(book: Any, number: int) -> object:
    fill = book._fills[number]
    pattern = getattr(fill, "patternType", "gradient")
    if pattern == "solid":
        return _colour(book, fill.fgColor, "automatic")
    return pattern or "FFFFFF"


def _blends(book: Any, run: Any, ground: object, as_its_cell: bool) -> bool:
    return (
        as_its_cell if isinstance(run, str) else _colour(book, run.font.color, "000000") == ground
    )
