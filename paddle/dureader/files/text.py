"""From bytes to text, and from text to the rows of a CSV file."""

import codecs
import csv
import io
import itertools
import json
import re
from collections.abc import Iterator
from typing import Any

from dureader.errors import DuReaderError, Unreadable, UsageError

LONGEST_LINE = 32_000_000  # characters

# The first that decodes is taken: a few characters of GB2312 are Big5 too, and the reverse is rare.
_PREFERRED = ["utf_8", "gb2312"]
_ENCODINGS = [*_PREFERRED, "gb18030", "big5", "cp950", "utf_16"]
_STATED = re.compile(r'"?sep=(.)"?[,;\t]*\s*', re.IGNORECASE)  # Excel's own first line
_LINES_SAMPLED = 200


def decoded(data: bytes) -> str:
    """A document, with \\n for every line ending."""
    import charset_normalizer

    # No limit on what it calls mess: these encodings either decode or do not.
    found = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS, threshold=100)
    texts = [str(m) for name in _PREFERRED for m in found if name in m.could_be_from_charset]
    text = next((text for text in (*texts, *map(str, found)) if "\0" not in text), None)
    if text is None:
        raise Unreadable("not text in UTF-8, GBK, Big5 or UTF-16")
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def streamed_lines(
    name: str, stream: Any, encoding: str | None, errors: str, longest: int
) -> Iterator[str]:
    """Of records, which are too many to guess at. Lines end at \\n alone."""
    try:
        codec = codecs.lookup(encoding or json.detect_encoding(stream.peek(4)[:4])).name
        text = io.TextIOWrapper(stream, codec, errors, newline="\n")
    except LookupError:
        raise UsageError(f"--encoding: {encoding!r} is not a text encoding") from None
    text._CHUNK_SIZE = 1 << 17  # type: ignore[attr-defined]  # a line is four times the default
    number = 1
    try:
        while line := text.readline(longest + 1):
            yield line.removeprefix("\ufeff")  # `cat` leaves each file's BOM in place
            number += line.endswith("\n")
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            number += error.object[: error.start].decode(error.encoding, "ignore").count("\n")
        raise DuReaderError(
            f"{name}, line {number}: the bytes are not {codec}; "
            "name the file's encoding, for example --encoding gbk"
        ) from None


def csv_rows(lines: Iterator[str], delimiter: str | None = None) -> Iterator[tuple[int, list[str]]]:
    """Each row, after the number of its first line. A quote left open raises `Unreadable`."""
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
