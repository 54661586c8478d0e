"""The lines of a file that may be compressed, or of each member of an archive."""

import bz2
import gzip
import lzma
import re
import sys
import tarfile
import zipfile
import zlib
from collections.abc import Generator, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from dureader.errors import DuReaderError
from dureader.files.text import LONGEST_LINE, streamed_lines

STDIN = "-"

_COMPRESSED: dict[bytes, Any] = {b"\x1f\x8b": gzip, b"BZh": bz2, b"\xfd7zXZ": lzma}
_HIDDEN_MEMBER = re.compile(r"(^|/)(__MACOSX|\.\w)")
# An encrypted zip, or one of an unknown method, gives a RuntimeError.
_DAMAGE = (EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError)


def read_texts(
    path: str, encoding: str | None, errors: str = "strict", longest: int = LONGEST_LINE
) -> Generator[tuple[str, Iterator[str]], None, None]:
    """The name and the lines of each. One of over `longest` characters comes in parts."""
    with ExitStack() as stack, _naming_damage(path):
        stream: Any = sys.stdin.buffer if path == STDIN else stack.enter_context(open(path, "rb"))
        for name, member in _members("standard input" if path == STDIN else path, stream, stack):
            yield name, _lines(name, member, encoding, errors, longest)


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


def _lines(
    name: str, stream: Any, encoding: str | None, errors: str, longest: int
) -> Iterator[str]:
    with _naming_damage(name):
        yield from streamed_lines(name, stream, encoding, errors, longest)
