"""Splits input files into the JSON texts of their records."""

import itertools
import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from dureader.data import forms
from dureader.data.dureader_form import decode_json, naming_bad_json
from dureader.data.forms import NEEDS_CONVERTING, is_in_columns
from dureader.data.records import Place
from dureader.errors import DuReaderError
from dureader.files.streams import STDIN, read_texts
from dureader.files.text import LONGEST_LINE

MAX_RECORD_CHARS = LONGEST_LINE
MAX_WHOLE_FILE_CHARS = 256_000_000

_BETWEEN_VALUES = re.compile(r"[\s,\ufeff]*")
_TABLE = re.compile(r".*\.(csv|tsv)(\.(gz|bz2|xz))?", re.I | re.S)
_DATA_FILE = re.compile(
    r"[^.].*\.(jsonl?(\.\w*\d|\.a[a-z])?|ndjson|gz|bz2|xz|zip|parquet)", re.I | re.S
)


class Inputs(Struct, frozen=True):
    """Files of records, and how to read them."""

    paths: Sequence[str]
    encoding: str | None = None
    skip_bad: bool = False
    workers: int = 1

    def __str__(self) -> str:
        return ", ".join("standard input" if path == STDIN else path for path in self.paths)

    def files(self) -> list[str]:
        """A folder stands for the data files in it."""
        files = []
        for path in self.paths:
            if path != STDIN and Path(path).is_dir():
                found = sorted(map(str, filter(_is_data_file, Path(path).iterdir())))
                if not found:
                    raise DuReaderError(
                        f"{path}: this folder holds no .json, .jsonl, .gz or .zip file"
                    )
                files += found
            elif path == STDIN or Path(path).exists():
                files.append(path)
            else:
                raise DuReaderError(f"{path}: no such file")
        return files

    def skipped(self) -> list[str]:
        """What else its folders hold."""
        folders = [Path(path) for path in self.paths if path != STDIN and Path(path).is_dir()]
        entries = (entry for folder in folders for entry in folder.iterdir())
        return sorted(str(entry) for entry in entries if not _is_data_file(entry))


class Entry(Struct):
    """A record that is not parsed yet, so that a worker can do it."""

    place: Place
    text: bytes | None  # None where it is too long


def read_entries(inputs: Inputs) -> Iterator[Entry]:
    numbers = itertools.count(1)
    for path in inputs.files():
        for name, line, text in _texts(path, inputs.encoding):
            if (questions := _squad_questions(text)) is not None:
                for item, question in enumerate(questions, 1):
                    yield Entry(Place(name, line, next(numbers), item), question)
                continue
            fits = len(text) <= MAX_RECORD_CHARS
            yield Entry(Place(name, line, next(numbers)), text.encode() if fits else None)


def _texts(path: str, encoding: str | None) -> Iterator[tuple[str, int, str]]:
    """The JSON text of each value, with the name of its file and its line."""
    if path.lower().endswith(".parquet"):
        from dureader.data.parquet import split_parquet

        yield from ((path, *row) for row in split_parquet(path))
        return
    for name, lines in read_texts(path, encoding):
        split = _split
        if _TABLE.fullmatch(name):
            from dureader.data.flat_tables import split_table as split
        yield from ((name, *value) for value in split(name, lines))


def _is_data_file(path: Path) -> bool:
    return bool(_DATA_FILE.fullmatch(path.name)) and not path.is_dir()


def _squad_questions(text: str) -> Iterator[bytes] | None:
    """The questions of a text in nested SQuAD form, each as a JSON text of its own."""
    if not _may_be_squad(text):
        return None
    try:
        value: Any = decode_json(text.encode())
    except DuReaderError:
        return None  # it is reported as any bad record is
    from dureader.data.squad import flatten

    return map(msgspec.json.encode, flatten(value)) if forms.is_nested(value) else None


def _may_be_squad(text: str) -> bool:
    return '"context' in text and ('"qas"' in text or '"data"' in text)


def _read_whole(name: str, lines: Iterator[str]) -> str:
    parts, size = [], 0
    for line in lines:
        parts.append(line)
        size += len(line)
        if size > MAX_WHOLE_FILE_CHARS:
            raise DuReaderError(
                f"{name}: a file that is not JSON Lines may hold {MAX_WHOLE_FILE_CHARS:,} "
                "characters; write one record to a line"
            )
    return "".join(parts)


def _split(name: str, lines: Iterator[str]) -> Iterator[tuple[int, str]]:
    head: list[str] = []
    filled: list[str] = []
    for line in lines:
        head.append(line)
        filled += [] if line.isspace() else [line]
        if len(filled) == 2 or len(line) > MAX_RECORD_CHARS:
            break
    if is_in_columns("".join(line[:200] for line in filled)):
        raise DuReaderError(f"{name}: {NEEDS_CONVERTING}")
    lines = itertools.chain(head, lines)
    # A SQuAD file is often a single line, and longer than a record may be.
    is_long_squad = bool(filled) and len(filled[0]) > MAX_RECORD_CHARS and _may_be_squad(filled[0])
    if _is_json_lines(filled) and not is_long_squad:
        return _split_lines(lines)
    return _split_whole(name, lines)


def _is_json_lines(first_lines: list[str]) -> bool:
    """A broken first line must not pass for the start of a pretty-printed record."""
    if len(first_lines) < 2:
        return not any(line.lstrip().startswith("[") for line in first_lines)
    first, second = first_lines[0].strip(), first_lines[1]
    if second.startswith("{"):
        return not (first.startswith("[") and first.endswith(("[", ",", "}")))
    try:
        return isinstance(decode_json(first.encode()), dict)
    except DuReaderError:
        return not first.startswith(("{", "["))


def _split_lines(lines: Iterator[str]) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(lines, 1):
        if line and not line.isspace():
            yield number, line
        while len(line) > MAX_RECORD_CHARS and not line.endswith("\n"):
            line = next(lines, "")


def _split_whole(name: str, lines: Iterator[str]) -> Iterator[tuple[int, str]]:
    """One array, or records one after another, laid out in any way."""
    text = _read_whole(name, lines)
    decoder = json.JSONDecoder()
    line, counted, position, in_array = 1, 0, 0, False
    while (position := _skip_separators(text, position)) < len(text):
        line += text.count("\n", counted, position)
        counted = position
        if text[position] == ("]" if in_array else "["):
            in_array = not in_array
            position += 1
            continue
        with naming_bad_json(name):
            position = decoder.raw_decode(text, position)[1]
        yield line, text[counted:position]
    if in_array:
        raise DuReaderError(f"{name}, line {line}: the JSON is truncated: the array never ends")


def _skip_separators(text: str, position: int) -> int:
    match = _BETWEEN_VALUES.match(text, position)
    return match.end() if match else position
