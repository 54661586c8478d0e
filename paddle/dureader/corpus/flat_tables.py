"""Questions in a CSV or TSV file, with the columns `question`, `context` and perhaps `answer`."""

import csv
import itertools
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from dureader.errors import DuReaderError

SUFFIX = re.compile(r".*\.(csv|tsv)(\.(gz|bz2|xz))?", re.IGNORECASE | re.DOTALL)

_CHINESE = {"问题": "question", "上下文": "context", "原文": "context", "答案": "answer"}
_STATED = re.compile(r'"?sep=(.)', re.IGNORECASE)  # Excel's own first line
_ROWS_ABOVE = 10  # such as a title


def split_table(name: str, lines: Iterator[str]) -> Iterator[tuple[int, str]]:
    """Each row's line, and the row as the JSON text of a question in flat SQuAD form."""
    line, delimiter, names = _header(name, lines)
    rows = csv.reader(lines, delimiter=delimiter, strict=delimiter != "\t")
    above = line
    try:
        for values in rows:
            if any(values[len(names) :]):
                raise DuReaderError(
                    f"{name}, line {line + 1}: more cells than columns; quote the cells"
                )
            if "".join(values).strip():
                fields = dict(itertools.zip_longest(names, values[: len(names)], fillvalue=""))
                yield line + 1, json.dumps(_question(fields), ensure_ascii=False)
            line = above + rows.line_num
    except csv.Error as error:
        raise DuReaderError(f"{name}, line {line + 1}: {error}") from None


def _header(name: str, lines: Iterator[str]) -> tuple[int, str, list[str]]:
    """Its line, the delimiter that divides it, and the columns' names."""
    delimiters = ",;\t"
    for number, line in enumerate(itertools.islice(lines, _ROWS_ABOVE), 1):
        delimiters = stated[1] if (stated := _STATED.match(line)) else delimiters
        for delimiter in delimiters:
            with suppress(csv.Error):
                cells = next(csv.reader([line], delimiter=delimiter), [])
                names = [_CHINESE.get(cell.strip(), cell.strip().lower()) for cell in cells]
                if {"question", "context"} <= set(names):
                    if len(named := list(filter(None, names))) > len(set(named)):
                        raise DuReaderError(f"{name}, line {number}: two columns have one name")
                    return number, delimiter, names
    raise DuReaderError(f"{name}: the first row must name the columns `question` and `context`")


def _question(fields: dict[str, Any]) -> dict[str, Any]:
    """An empty answer means that there is none. Any other empty cell is left out."""
    kept = ("question", "context", "answer", "answers")
    fields = {
        name: cell for name, cell in fields.items() if name and (cell.strip() or name in kept)
    }
    if "answers" in fields:
        cell, fields["answers"] = fields["answers"], [fields["answers"]]
        with suppress(ValueError, RecursionError):
            fields["answers"] = (
                listed if isinstance(listed := json.loads(cell), list | dict) else [cell]
            )
    return fields
