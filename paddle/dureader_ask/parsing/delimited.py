"""CSV and TSV, as spreadsheets save them."""

import io
import re
from collections.abc import Iterator

from dureader.files.tables import csv_rows
from dureader_ask.parsing.blocks import Piece, cleaned
from dureader_ask.parsing.grid import Grid, GridCell, row_of
from dureader_ask.parsing.limits import check_cells

_AS_TEXT = re.compile(r'="(.*)"|\'(\d+)')  # how exports keep leading zeros


def read_delimited(text: str, delimiter: str | None) -> Grid:
    count = 0
    for _, values in csv_rows(io.StringIO(text), delimiter):
        check_cells(count := count + len(values) - values.count(""))
    lines, rows = text.split("\n"), csv_rows(io.StringIO(text), delimiter)
    return [row_of(_cells(values, lines, number - 1)) for number, values in rows]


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
