"""The lines that a page's margins repeat: page numbers, headers and footers."""

import re
from collections import defaultdict
from collections.abc import Iterator

from dureader_ask.parsing.pdf.lines import Line, level_lines
from dureader_ask.parsing.plain import PAGE_NUMBER

_MARGIN = 0.13  # of a page's height


def in_margins(lines: list[Line], top: float, bottom: float) -> list[Line]:
    """Those of the two first and the two last rows that lie near the page's edge."""
    rows, margin = level_lines(lines), _MARGIN * (bottom - top)
    outer = [row.baseline for row in rows[:2] if row.baseline < top + margin]
    outer += [row.baseline for row in rows[-2:] if row.baseline > bottom - margin]
    return [line for line in lines if any(_is_level(line, y) for y in outer)]


def running_lines(margins: list[list[Line]]) -> list[Line]:
    """Page numbers, and what stands at one height on several pages, perhaps with their number."""
    pages: dict[tuple[str, int], set[int]] = defaultdict(set)
    for line in (line for lines in margins for line in lines):
        for key in _looks(line):
            pages[key].add(line.page)
    enough = 2 if len(margins) < 5 else 3

    def is_running(line: Line, row: list[Line]) -> bool:
        # A bare number beside other text may be a value, unless it counts the pages.
        if PAGE_NUMBER.fullmatch(line.text) and not (line.text.isdigit() and len(row) > 1):
            return True
        is_numbered = any(other.text.isdigit() and _counts_pages(other, pages) for other in row)
        repeats = any(len(pages[key]) >= enough for key in _looks(line))
        return (is_numbered or repeats) and not line.text.endswith("。")

    return [
        line
        for lines in margins
        for line in lines
        if is_running(line, [other for other in lines if _is_level(line, other.baseline)])
    ]


def _counts_pages(number: Line, pages: dict[tuple[str, int], set[int]]) -> bool:
    *_, counted = _looks(number)
    return len(pages[counted]) > 1


def _is_level(line: Line, baseline: float) -> bool:
    return abs(line.baseline - baseline) < 0.5 * line.size


def _looks(line: Line) -> Iterator[tuple[str, int]]:
    """The line as it is, and with each of its numbers counted from the page's own."""
    text, height = line.text, round(line.baseline / 6)
    yield text, height
    for number in re.finditer(r"\d{1,4}", text):
        yield (
            f"{text[: number.start()]}\0{int(number[0]) - line.page}{text[number.end() :]}",
            height,
        )
