"""The rows of a CSV file."""

import csv
import io
import itertools
import re
from collections.abc import Iterator

from dureader.errors import Unreadable
from dureader.files.text import LONGEST_LINE

_STATED = re.compile(r'"?sep=(.)"?[,;\t]*\s*', re.IGNORECASE)  # Excel's own first line
_LINES_SAMPLED = 200


def csv_rows(lines: Iterator[str], delimiter: str | None = None) -> Iterator[tuple[int, list[str]]]:
    """Each row, after the number of its first line. A quote left open raises `Unreadable`."""
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))
    lines = (line for text in lines for line in io.StringIO(text, newline=""))  # CR ends one too
    head, number = list(itertools.islice(lines, _LINES_SAMPLED)), 1
    if head and (stated := _STATED.fullmatch(head[0])):
        head, delimiter, number = head[1:], stated[1], 2
    delimiter = delimiter or max(",;\t", key=lambda mark: _agreement(head, mark))
    for_cells, for_checking = itertools.tee(itertools.chain(head, lines))
    rows, done = csv.reader(for_cells, delimiter=delimiter), 0
    try:
        for cells in rows:
            own = list(itertools.islice(for_checking, rows.line_num - done))
            if own[1:] or cells[-1:] and cells[-1].endswith("\n"):  # it may have swallowed rows
                list(csv.reader(own, delimiter=delimiter, strict=True))
            yield number + done, cells
            done = rows.line_num
    except csv.Error as error:
        raise Unreadable(f"line {number + done}: a quote is not closed ({error})") from None


def _agreement(lines: list[str], delimiter: str) -> tuple[int, int]:
    """How many rows it divides into the same number of cells, if that is most; and that number."""
    rows = csv.reader(io.StringIO("".join(lines)[:100_000], newline=""), delimiter=delimiter)
    widths = [len(cells) for cells in rows if "".join(cells).strip()]
    width = max(set(widths) - {1}, key=widths.count, default=0)
    return (widths.count(width), width) if 2 * widths.count(width) >= len(widths) else (0, 0)
