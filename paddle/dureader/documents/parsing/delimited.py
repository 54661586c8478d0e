"""CSV and TSV, as spreadsheets save them."""

import csv
import io
import re
from collections.abc import Iterator

from dureader.documents.parsing.blocks import Piece, cleaned
from dureader.documents.parsing.grid import Grid, GridCell, row_of
from dureader.documents.parsing.limits import check_cells

_STATED = re.compile(r'"?sep=(.)"?[,;\t]*(?=\n)', re.IGNORECASE)  # Excel's own first line
_AS_TEXT = re.compile(r'="(.*)"|\'(\d+)')  # how exports keep leading zeros


def read_delimited(text: str, delimiter: str | None) -> Grid:
    if stated := _STATED.match(text):
        text, delimiter = text[stated.end() :], stated[1]
    delimiter = delimiter or _delimiter_of(text)
    count = 0
    for values in csv.reader(io.StringIO(text), delimiter=delimiter):
        check_cells(count := count + len(values) - values.count(""))
    rows = csv.reader(io.StringIO(text), delimiter=delimiter)
    lines, grid, line = text.split("\n"), [], 0
    for values in rows:
        grid.append(row_of(_cells(values, lines, line)))
        line = rows.line_num
    return grid


def _delimiter_of(text: str) -> str:
    """The one that divides most of the first rows into the same number of cells."""

    def agreement(delimiter: str) -> tuple[int, int]:
        rows = csv.reader(io.StringIO(text[:20_000]), delimiter=delimiter)
        widths = [len(values) for values in rows if "".join(values).strip()]
        width = max(set(widths) - {1}, key=widths.count, default=1)
        return (
            (widths.count(width), width)
            if 2 * widths.count(width) >= len(widths) and width > 1
            else (0, 0)
        )

    return max(",;\t", key=agreement)


def _cells(values: list[str], lines: list[str], line: int) -> Iterator[GridCell]:
    """Each with its place in the file. A record starts in `line`, and may go on in the next."""
    column = 0
    for value in values:
        if as_text := _AS_TEXT.fullmatch(value):
            value = as_text[1] or as_text[2] or ""
        pieces = []
        for number, part in enumerate(value.split("\n")):
            if number:
                line, column = line + 1, 0
                pieces.append(Piece(" "))
            for word in filter(None, re.split('(")', part)):  # a quote is doubled in the file
                column = max(lines[line].find(word, column), column)
                pieces += cleaned(word, line, column)
                column += len(word)
        yield GridCell(pieces)
