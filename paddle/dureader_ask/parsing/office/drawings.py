"""The text of shapes, charts and SmartArt, which is DrawingML in all three programs."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

from dureader_ask.parsing.blocks import Block, Piece, raised
from dureader_ask.parsing.grid import GridCell, Row, row_of
from dureader_ask.parsing.limits import check_cells
from dureader_ask.parsing.office.equations import equation_text
from dureader_ask.parsing.office.symbols import in_font
from dureader_ask.parsing.office.trees import (
    attribute,
    child,
    name_of,
    parsed,
    shown,
)
from dureader_ask.parsing.sheets.number_formats import EPOCH, shown_number
from dureader_ask.parsing.tables import table_blocks

Place = Callable[[str], list[Piece]]  # gives a text its place in the file
Related = Callable[[str], bytes]  # gives the part of the file that an id stands for

LARGE_PICTURE = 360_000**2  # 1 cm², in EMU; a smaller one is a bullet or an icon


def text_lines(element: Any, notes: list[str]) -> Iterator[str]:
    for paragraph in shown(element, "p"):
        parts = shown(paragraph, "r", "fld", "br", "oMath")
        text = "".join(_run_text(part, notes) for part in parts)
        yield from filter(None, map(str.strip, text.split("\n")))


def graphic_blocks(
    graphic: Any, related: Related, place: Place, notes: list[str]
) -> Iterator[Block]:
    """Of a `graphicData` element."""
    if (chart := child(graphic, "chart")) is not None:
        yield from _chart(parsed(related(attribute(chart, "id") or "")), place, notes)
    elif (diagram := child(graphic, "relIds")) is not None:
        lines = _smart_art(parsed(related(attribute(diagram, "dm") or "")), notes)
        yield from (Block("item", place(line)) for line in lines)


def _run_text(run: Any, notes: list[str]) -> str:
    if name_of(run) in ("br", "oMath"):
        return "\n" if name_of(run) == "br" else equation_text(run)
    look = child(run, "rPr")
    if attribute(look, "strike") not in (None, "noStrike"):
        return ""
    text = in_font(run.findtext("{*}t") or "", attribute(child(look, "latin"), "typeface"), notes)
    text = in_font(text, attribute(child(look, "sym"), "typeface"), notes, only_private=True)
    return raised(text) if float((attribute(look, "baseline") or "0").rstrip("%")) > 0 else text


def _smart_art(model: Any, notes: list[str]) -> Iterator[str]:
    """As its text pane has it: each point, and then those under it."""
    points = {point.get("modelId"): point for point in shown(model, "pt")}
    under = defaultdict(list)
    for link in sorted(shown(model, "cxn"), key=lambda link: int(link.get("srcOrd", 0))):
        if link.get("type", "parOf") == "parOf":
            under[link.get("srcId")].append(link.get("destId"))
    roots = [name for name, point in points.items() if point.get("type") == "doc"]
    waiting = [*roots, *points]
    while waiting:
        if (point := points.pop(name := waiting.pop(0), None)) is not None:
            yield from text_lines(point, notes)
            waiting[:0] = under[name]


def _chart(chart: Any, place: Place, notes: list[str]) -> Iterator[Block]:
    """A table with a row for each category, and a column for each series."""
    titles = [line for title in shown(chart, "title") for line in text_lines(title, notes)]
    if titles:  # those of the axes give the units
        yield Block("paragraph", place(" ".join(titles)))
    tables: dict[tuple[tuple[int, str], ...], list[tuple[str, dict[int, str]]]] = defaultdict(list)
    for series in shown(chart, "ser"):
        name = "".join(v.text or "" for text in series.findall("{*}tx") for v in shown(text, "v"))
        categories = _points(series, "cat") or _points(series, "xVal")
        values = _points(series, "val") or _points(series, "yVal")
        if values:
            tables[tuple(categories.items())].append((name, values))
    if not tables:
        notes.append("a chart cannot be read")
    for points, columns in tables.items():
        numbers = sorted({number for _, values in columns for number in values})
        check_cells(len(numbers) * len(columns))
        names, labels = ["类别", *(name or "数值" for name, _ in columns)], dict(points)
        grid: list[Row] = [row_of(GridCell(place(name), is_marked=True) for name in names)]
        for number in numbers:
            texts = [labels.get(number, ""), *(values.get(number, "") for _, values in columns)]
            grid.append(row_of(GridCell(place(text)) for text in texts))
        yield from table_blocks(grid)


def _points(series: Any, name: str) -> dict[int, str]:
    """By their numbers. An outer level of categories holds until its next point."""
    if (data := child(series, name)) is None:
        return {}
    code = data.findtext(".//{*}formatCode")
    levels = []
    for level in list(shown(data, "lvl")) or [data]:
        texts = {
            int(point.get("idx")): point.findtext("{*}v") or "" for point in shown(level, "pt")
        }
        levels.append({number: _formatted(text, code) for number, text in texts.items()})
    points = levels[0]
    for outer in levels[1:]:
        for number in points:
            above = max((other for other in outer if other <= number), default=None)
            points[number] = points[number] if above is None else f"{outer[above]} {points[number]}"
    return points


def _formatted(text: str, code: str | None) -> str:
    try:
        return text if code is None else shown_number(float(text), code, EPOCH)
    except (ValueError, ArithmeticError):  # such as #N/A
        return text
