"""Questions in a CSV or TSV file, with the columns `question`, `context` and perhaps `answer`."""

import ast
import itertools
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from dureader.data.forms import OTHER_NAMES
from dureader.errors import DuReaderError, Unreadable
from dureader.files.tables import csv_rows

_NAMES = OTHER_NAMES | {
    "问题": "question",
    "上下文": "context",
    "原文": "context",
    "答案": "answer",
}
_NAMES |= {"answers.text": "answers", "answers.answer_start": "answer_starts"}  # flattened columns
_ARRAY = re.compile(
    r"array\((\[.*?\])(?:,\s*dtype=[\w'<]+)?\)(?=, 'answer_start'|, 'text'|\}$)", re.S
)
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
                yield line, json.dumps(_question(fields, line), ensure_ascii=False)
    except Unreadable as error:
        raise DuReaderError(f"{name}, {error}") from None


def _header(rows: Iterator[tuple[int, list[str]]]) -> list[str]:
    for line, cells in itertools.islice(rows, _ROWS_ABOVE):
        names = [_NAMES.get(name := cell.strip().lower(), name) for cell in cells]
        if {"question", "context"} <= set(names):
            if len(named := list(filter(None, names))) > len(set(named)):
                raise Unreadable(f"line {line}: two columns have one name")
            return names
    raise Unreadable("line 1: the first row must name the columns `question` and `context`")


def _question(fields: dict[str, Any], line: int) -> dict[str, Any]:
    """An empty answer means that there is none. Any other empty cell is left out."""
    kept = ("question", "context", "answer", "answers")
    fields = {
        name: cell for name, cell in fields.items() if name and (cell.strip() or name in kept)
    }
    for name in fields.keys() & {"answer", "answers", "answer_starts"}:
        value = _listed(cell := fields[name])
        if value is None and re.match(r"\[?\{['\"](?:text|answer_start)", cell):
            raise Unreadable(f"line {line}: the cell `{name}` is neither JSON nor a Python value")
        if value is not None and (name != "answer" or cell not in fields["context"]):
            fields["answers" if name == "answer" else name] = value
        elif name != "answer":
            fields[name] = [cell]
    return fields


def _listed(cell: str) -> list[Any] | dict[str, Any] | None:
    """A list or a dictionary, as JSON or as pandas writes it."""
    for parse in (json.loads, ast.literal_eval) if cell.startswith(("[", "{")) else ():
        with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            if isinstance(value := parse(_ARRAY.sub(r"\1", cell)), list | dict):
                return value
    return None
