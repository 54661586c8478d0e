"""From bytes to lines of text."""

import codecs
import io
import json
from collections.abc import Iterator
from typing import Any

from dureader.errors import DuReaderError, UsageError

LONGEST_LINE = 32_000_000  # characters
WITH_EURO = "dureader.euro"  # handles errors of GBK: Windows has the byte 80 for €, Python not


def _euro(error: Any) -> tuple[str, int]:
    if error.object[error.start] != 0x80:
        raise error
    return "€", error.start + 1


codecs.register_error(WITH_EURO, _euro)


def streamed_lines(
    name: str, stream: Any, encoding: str | None, errors: str, longest: int
) -> Iterator[str]:
    """Of records, which are too many to guess at. Lines end at \\n alone."""
    try:
        codec = codecs.lookup(encoding or json.detect_encoding(stream.peek(4)[:4])).name
        errors = WITH_EURO if codec.startswith("gb") and errors == "strict" else errors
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
