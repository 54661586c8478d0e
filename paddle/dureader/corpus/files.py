"""Splits input files into the JSON texts of their records."""

import codecs
import gzip
import io
import itertools
import json
import re
import sys
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

from msgspec import Struct

from dureader.corpus.parsing import decode_json, naming_bad_json
from dureader.corpus.records import Place
from dureader.errors import DuReaderError, UsageError

MAX_RECORD_CHARS = 32_000_000
MAX_WHOLE_FILE_CHARS = 256_000_000
STDIN = "-"

_BETWEEN_VALUES = re.compile(r"[\s,\ufeff]*")
# An encrypted zip, or one of an unknown method, gives a RuntimeError.
_DAMAGED_ARCHIVE = (EOFError, RuntimeError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile)


class Inputs(Struct, frozen=True):
    """Files of records, and how to read them."""

    paths: Sequence[str]
    encoding: str | None = None
    skip_bad: bool = False
    workers: int = 1

    def __str__(self) -> str:
        return ", ".join("standard input" if path == STDIN else path for path in self.paths)

    def files(self) -> list[str]:
        """A folder stands for the JSON files in it."""
        files = []
        for path in self.paths:
            if path != STDIN and Path(path).is_dir():
                found = sorted(str(file) for file in Path(path).glob("[!.]*.json*"))
                if not found:
                    raise DuReaderError(f"{path}: this folder holds no .json or .jsonl file")
                files += found
            elif path == STDIN or Path(path).exists():
                files.append(path)
            else:
                raise DuReaderError(f"{path}: no such file")
        return files


class Entry(Struct):
    """A record that is not parsed yet, so that a worker can do it."""

    place: Place
    text: bytes | None  # None where it is too long


def read_entries(inputs: Inputs) -> Iterator[Entry]:
    numbers = itertools.count(1)
    for path in inputs.files():
        for name, lines in read_texts(path, inputs.encoding):
            for line, text in _split(name, lines):
                fits = len(text) <= MAX_RECORD_CHARS
                yield Entry(Place(name, line, next(numbers)), text.encode() if fits else None)


def read_texts(path: str, encoding: str | None) -> Iterator[tuple[str, Iterator[str]]]:
    """The name and the lines of a file, or of each member of a zip."""
    with ExitStack() as stack, _naming_damage(path):
        stream: Any = sys.stdin.buffer if path == STDIN else stack.enter_context(open(path, "rb"))
        name = "standard input" if path == STDIN else path
        if stream.peek(4).startswith(b"PK\x03\x04"):
            archive = stack.enter_context(zipfile.ZipFile(stream))
            for member in archive.infolist():
                if not member.is_dir() and not re.search(r"(^|/)(__MACOSX|\.\w)", member.filename):
                    inner = f"{name}/{member.filename}"
                    yield inner, _lines(inner, archive.open(member), encoding)
        elif stream.peek(2).startswith(b"\x1f\x8b"):
            yield name, _lines(name, gzip.GzipFile(fileobj=stream), encoding)
        else:
            yield name, _lines(name, stream, encoding)


def read_whole(name: str, lines: Iterator[str]) -> str:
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


@contextmanager
def _naming_damage(name: str) -> Iterator[None]:
    try:
        yield
    except _DAMAGED_ARCHIVE as error:
        raise DuReaderError(
            f"{name}: the archive is damaged, truncated or locked ({error})"
        ) from None


def _lines(name: str, stream: Any, encoding: str | None) -> Iterator[str]:
    """Lines end at \\n alone. A very long one comes in parts."""
    number = 1
    with _naming_damage(name):
        text = _decoded(stream, encoding or json.detect_encoding(stream.peek(4)[:4]))
        try:
            while line := text.readline(MAX_RECORD_CHARS + 1):
                yield line.removeprefix("\ufeff")  # `cat` leaves each file's BOM in place
                number += line.endswith("\n")
        except UnicodeError as error:
            if isinstance(error, UnicodeDecodeError):
                number += error.object[: error.start].decode(error.encoding, "ignore").count("\n")
            raise DuReaderError(
                f"{name}, line {number}: the bytes are not {text.encoding}; "
                "name the file's encoding, for example --encoding gbk"
            ) from None


def _decoded(stream: IO[bytes], encoding: str) -> io.TextIOWrapper:
    try:
        text = io.TextIOWrapper(stream, codecs.lookup(encoding).name, newline="\n")
    except LookupError:
        raise UsageError(f"--encoding: {encoding!r} is not a text encoding") from None
    text._CHUNK_SIZE = 1 << 17  # type: ignore[attr-defined]  # a line is four times the default
    return text


def _split(name: str, lines: Iterator[str]) -> Iterator[tuple[int, str]]:
    head: list[str] = []
    filled: list[str] = []
    for line in lines:
        head.append(line)
        filled += [] if line.isspace() else [line]
        if len(filled) == 2 or len(line) > MAX_RECORD_CHARS:
            break
    lines = itertools.chain(head, lines)
    return _split_lines(lines) if _is_json_lines(filled) else _split_whole(name, lines)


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
    text = read_whole(name, lines)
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
