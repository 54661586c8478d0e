"""The lines of a file that may be compressed, or of each member of an archive."""

import bz2
import codecs
import gzip
import io
import json
import lzma
import re
import sys
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import IO, Any

from dureader.errors import DuReaderError, UsageError

STDIN = "-"
LONGEST_LINE = 32_000_000  # characters; a longer one comes in parts

_COMPRESSED: dict[bytes, Any] = {b"\x1f\x8b": gzip, b"BZh": bz2, b"\xfd7zXZ": lzma}
_HIDDEN_MEMBER = re.compile(r"(^|/)(__MACOSX|\.\w)")
# An encrypted zip, or one of an unknown method, gives a RuntimeError.
_DAMAGE = (EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError)


def read_texts(
    path: str, encoding: str | None, errors: str = "strict"
) -> Iterator[tuple[str, Iterator[str]]]:
    """The name and the lines of each."""
    with ExitStack() as stack, _naming_damage(path):
        stream: Any = sys.stdin.buffer if path == STDIN else stack.enter_context(open(path, "rb"))
        for name, member in _members("standard input" if path == STDIN else path, stream, stack):
            yield name, _lines(name, member, encoding, errors)


def _members(name: str, stream: Any, stack: ExitStack) -> Iterator[tuple[str, Any]]:
    if stream.peek(4).startswith(b"PK\x03\x04"):
        archive = stack.enter_context(zipfile.ZipFile(stream))
        for entry in archive.infolist():
            if not entry.is_dir() and not _HIDDEN_MEMBER.search(entry.filename):
                yield f"{name}/{entry.filename}", archive.open(entry)
        return
    for magic, library in _COMPRESSED.items():
        if stream.peek(8).startswith(magic):
            stream = stack.enter_context(library.open(stream))
    if stream.peek(512)[257:263] not in (b"ustar\0", b"ustar "):
        yield name, stream
        return
    tar = stack.enter_context(tarfile.open(fileobj=stream, mode="r:"))  # noqa: SIM115
    for member in tar:
        if member.isfile() and not _HIDDEN_MEMBER.search(member.name):
            yield f"{name}/{member.name}", tar.extractfile(member)


@contextmanager
def _naming_damage(name: str) -> Iterator[None]:
    try:
        yield
    except (*_DAMAGE, OSError) as error:
        if isinstance(error, OSError) and error.errno:  # gzip's and bz2's own have no number
            raise
        raise DuReaderError(
            f"{name}: the archive is damaged, truncated or locked ({error})"
        ) from None


def _lines(name: str, stream: Any, encoding: str | None, errors: str) -> Iterator[str]:
    """Lines end at \\n alone."""
    number = 1
    with _naming_damage(name):
        text = _decoded(stream, encoding or json.detect_encoding(stream.peek(4)[:4]), errors)
        try:
            while line := text.readline(LONGEST_LINE + 1):
                yield line.removeprefix("\ufeff")  # `cat` leaves each file's BOM in place
                number += line.endswith("\n")
        except UnicodeError as error:
            if isinstance(error, UnicodeDecodeError):
                number += error.object[: error.start].decode(error.encoding, "ignore").count("\n")
            raise DuReaderError(
                f"{name}, line {number}: the bytes are not {text.encoding}; "
                "name the file's encoding, for example --encoding gbk"
            ) from None


def _decoded(stream: IO[bytes], encoding: str, errors: str) -> io.TextIOWrapper:
    try:
        text = io.TextIOWrapper(stream, codecs.lookup(encoding).name, errors, newline="\n")
    except LookupError:
        raise UsageError(f"--encoding: {encoding!r} is not a text encoding") from None
    text._CHUNK_SIZE = 1 << 17  # type: ignore[attr-defined]  # a line is four times the default
    return text
