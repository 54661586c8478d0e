"""A user's own text and Markdown files."""

import os
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import charset_normalizer

from dureader.corpus.streams import STDIN
from dureader.errors import DuReaderError

SUFFIXES = (".txt", ".text", ".md", ".markdown", ".rst", "")
MAX_BYTES = 200_000_000  # of all files together


@dataclass
class TextFile:
    name: str
    text: str


def read_text_files(paths: Sequence[str]) -> tuple[list[TextFile], list[str]]:
    """The files, and a note on each skipped one. A file that is named may have any suffix."""
    files: list[TextFile] = []
    skipped: list[str] = []
    room = MAX_BYTES
    for path in dict.fromkeys(found for named in paths for found in _walk(named, skipped)):
        name = "standard input" if path == STDIN else path
        try:
            data = _read(path, room)
        except OSError as error:
            skipped.append(f"{name}: {error.strerror}")
            continue
        room -= len(data)
        # No limit on what it calls mess: the three encodings either decode or do not.
        encodings = ["utf_8", "gb18030", "utf_16"]
        decoded = charset_normalizer.from_bytes(data, cp_isolation=encodings, threshold=100).best()
        text = None if decoded is None else str(decoded).removeprefix("\ufeff")
        if text is None or "\0" in text:
            skipped.append(f"{name}: not text in UTF-8, GBK or UTF-16")
        elif not text.strip():
            skipped.append(f"{name}: empty")
        else:
            files.append(TextFile(name, text))
    return files, skipped


def _read(path: str, room: int) -> bytes:
    if path == STDIN or os.path.getsize(path) <= room:
        with open(
            sys.stdin.fileno() if path == STDIN else path, "rb", closefd=path != STDIN
        ) as file:
            data = file.read(
                os.fstat(file.fileno()).st_size + 1 if os.path.isfile(path) else room + 1
            )
        if len(data) <= room:
            return data
    raise DuReaderError(f"{path}: the files hold more than {MAX_BYTES // 10**6} MB; name fewer")


def _walk(path: str, skipped: list[str]) -> Iterator[str]:
    if path != STDIN and not os.path.exists(path):
        raise DuReaderError(f"{path}: no such file or folder")
    if path == STDIN or not os.path.isdir(path):
        yield os.path.normpath(path)
        return
    try:
        entries = sorted(Path(path).iterdir())
    except OSError as error:
        skipped.append(f"{path}: {error.strerror}")
        return
    for entry in entries:
        if entry.name.startswith("."):
            skipped.append(f"{entry}: hidden")
        elif entry.is_dir() and not entry.is_symlink():
            yield from _walk(str(entry), skipped)
        elif entry.is_file() and entry.suffix.lower() in SUFFIXES:
            yield str(entry)
        else:
            skipped.append(f"{entry}: not a text or Markdown file")
