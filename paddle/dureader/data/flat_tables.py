"""Questions in a CSV or TSV file, with the columns `question`, `context` and perhaps `answer`."""

import itertools
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from dureader.errors import DuReaderError, Unreadable
from dureader.files.text import csv_rows

SUFFIX = re.compile(r".*\.(csv|tsv)(\.(gz|bz2|xz))?", re.IGNORECASE | re.DOTALL)

_CHINESE = {"问题": "question", "上下文": "context", "原文": "context", "答案": "answer"}
_ROWS_ABOVE = 10  # such as a title


def split_table(name: str, lines: Iterator[str]) -> Iterator[tuple[int, str]]:
    """Each row's line, and the row as the JSON text of a question in flat SQuAD form."""
    rows = csv_rows(lines)
    try:
        names = _header(rows)
        for line, values in rows:
            if any(values[len(names) :]):
                raise Unreadable(f"line {line}: more cells than columns; quote the cells")
            if "".join(values).strip():
                fields = dict(itertools.zip_longest(names, values[: len(names)], fillvalue=""))
                yield line, json.dumps(_question(fields), ensure_ascii=False)
    except Unreadable as error:
        raise DuReaderError(f"{name}, {error}") from None


def _header(rows: Iterator[tuple[int, list[str]]]) -> list[str]:
    for line, cells in itertools.islice(rows, _ROWS_ABOVE):
        names = [_CHINESE.get(cell.strip(), cell.strip().lower()) for cell in cells]
        if {"question", "context"} <= set(names):
            if len(named := list(filter(None, names))) > len(set(named)):
                raise Unreadable(f"line {line}: two columns have one name")
            return names
    raise Unreadable("line 1: the first row must name the columns `question` and `context`")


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
