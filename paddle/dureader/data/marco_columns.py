"""MS MARCO 2.1 is one JSON object of columns, each keyed by row number. This gives its rows."""

import itertools
import re
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import msgspec

from dureader.data.records import NO_ANSWER_PRESENT
from dureader.errors import DuReaderError

_DEPTH = {"start_map": 1, "start_array": 1, "end_map": -1, "end_array": -1}
_PIECE = 1 << 16  # characters that are parsed at once


def rows_of(name: str, texts: Iterator[str], scratch: Path | None) -> Iterator[dict[str, Any]]:
    """In the form of version 1.1. The columns wait in a temporary file, in `scratch`."""
    # The file loses its name at once, so not even a kill leaves it behind.
    with tempfile.TemporaryDirectory(dir=scratch, ignore_cleanup_errors=True) as folder:
        database = sqlite3.connect(Path(folder, "cells"))
        database.execute("PRAGMA journal_mode = OFF")
    with closing(database):
        try:
            database.execute("CREATE TABLE cells (row INTEGER, name, value)")
            database.execute("CREATE UNIQUE INDEX by_row ON cells (row, name)")
            database.executemany("INSERT INTO cells VALUES (?,?,?)", _cells(name, texts))
        except sqlite3.IntegrityError:
            raise DuReaderError(f"{name}: a column has a row twice") from None
        except sqlite3.Error as error:
            raise DuReaderError(f"the temporary file in {Path(folder).parent}: {error}") from None
        cells = database.execute("SELECT * FROM cells ORDER BY row, name")
        for _, of_a_row in itertools.groupby(cells, key=lambda cell: cell[0]):
            row = {column: msgspec.json.decode(value) for _, column, value in of_a_row}
            if row.get("answers") == [NO_ANSWER_PRESENT]:
                row["answers"] = []
            if row.get("wellFormedAnswers") == "[]":
                row["wellFormedAnswers"] = []
            yield row


def _cells(name: str, texts: Iterator[str]) -> Iterator[tuple[int, str, bytes]]:
    """Each value with its row and its column."""
    import ijson

    depth, keys, builder = 0, {1: "", 2: ""}, ijson.ObjectBuilder()
    for event, value in _events(name, texts):
        if event == "map_key" and depth <= 2:
            keys[depth], builder = value, ijson.ObjectBuilder()
            continue
        before, depth = depth, depth + _DEPTH.get(event, 0)
        if min(before, depth) < 2:
            if not event.endswith("_map"):
                raise DuReaderError(f"{name}: `{keys[1]}` is no object of row numbers")
            continue
        builder.event(event, value)
        if depth == 2:
            if not re.fullmatch(r"\d{1,18}", keys[2], re.ASCII):
                raise DuReaderError(f"{name}: `{keys[2]}`, in `{keys[1]}`, is no row number")
            yield int(keys[2]), keys[1], msgspec.json.encode(builder.value)


def _events(name: str, texts: Iterator[str]) -> Iterator[tuple[str, Any]]:
    import ijson

    events = ijson.sendable_list()
    parser = ijson.basic_parse_coro(events, use_float=True)
    try:
        for text in texts:
            for start in range(0, len(text), _PIECE):
                parser.send(text[start : start + _PIECE].encode())
                yield from events
                events.clear()
        parser.close()
    except (ijson.JSONError, UnicodeError) as error:
        raise DuReaderError(
            f"{name}: bad or truncated JSON: {str(error).splitlines()[0]}"
        ) from None
    yield from events
