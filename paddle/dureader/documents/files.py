"""Finds a user's files, and gives each to its parser."""

import csv
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import charset_normalizer

from dureader.documents.blocks import Block
from dureader.documents.converted import parse_html, parse_office, parse_pdf
from dureader.documents.markdown import parse_markdown
from dureader.documents.plain import parse_csv, parse_text
from dureader.errors import DuReaderError, MissingExtra

MOST_BYTES = 200_000_000  # of one file

_PLAIN = (".txt", ".text", ".rst")
_MARKDOWN = (".md", ".markdown", "")
_DELIMITERS = {".csv": None, ".tsv": "\t"}
_OFFICE = (".docx", ".pptx", ".xlsx")
_HTML = (".html", ".htm")
_SUFFIXES = (*_PLAIN, *_MARKDOWN, *_DELIMITERS, *_OFFICE, *_HTML, ".pdf")
_OLDER_OFFICE = (".doc", ".ppt", ".xls", ".wps")


def find_files(paths: Sequence[str], follow_links: bool, skipped: list[str]) -> list[str]:
    """A file that is named may have any suffix. Adds a note on each that is skipped."""
    found: list[str] = []
    for path in paths:
        if os.path.isdir(path):
            root = None if follow_links else Path(path).resolve()
            found += _walk(Path(path), root, skipped)
        else:
            found.append(os.path.normpath(path))
    return list(dict.fromkeys(found))


def read_bytes(source: str | int) -> bytes:
    """Of a path or a file descriptor."""
    with open(source, "rb", closefd=isinstance(source, str)) as file:
        size = os.fstat(file.fileno()).st_size  # 0 for a pipe
        data = file.read(size + 1 if size else MOST_BYTES + 1) if size <= MOST_BYTES else b""
    if max(size, len(data)) > MOST_BYTES:
        raise DuReaderError(f"it holds more than {MOST_BYTES // 10**6} MB; split it")
    return data


def parse(name: str, data: bytes, notes: list[str]) -> Iterator[Block]:
    """Adds a note on each part that cannot be read."""
    suffix = Path(name).suffix.lower()
    try:
        if suffix == ".pdf":
            yield from parse_pdf(data, notes)
        elif suffix in _OFFICE:
            yield from parse_office(data, suffix)
        elif suffix in _HTML:
            yield from parse_html(decoded(data))
        elif suffix in _DELIMITERS:
            yield from parse_csv(decoded(data), _DELIMITERS[suffix])
        else:
            yield from (parse_markdown if suffix in _MARKDOWN else parse_text)(decoded(data))
    except csv.Error as error:
        raise DuReaderError(f"it is damaged: {error}") from None
    except ModuleNotFoundError:
        raise MissingExtra.of(f"reading {suffix}", "documents") from None


def has_lines(name: str) -> bool:
    """Whether a line's number means anything to someone who opens the file."""
    return Path(name).suffix.lower() not in (*_OFFICE, *_HTML, ".pdf")


def decoded(data: bytes) -> str:
    """With \\n for every line ending."""
    encodings = ["utf_8", "gb2312", "gb18030", "big5", "cp950", "utf_16"]
    # No limit on what it calls mess: these encodings either decode or do not.
    found = charset_normalizer.from_bytes(data, cp_isolation=encodings, threshold=100)
    # A few characters of GB2312 decode as Big5 too, and the reverse is rare.
    best = min(found, key=lambda own: "gb2312" not in own.could_be_from_charset, default=None)
    if best is None or "\0" in str(best):
        raise DuReaderError("not text in UTF-8, GBK, Big5 or UTF-16")
    return str(best).removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def _walk(folder: Path, root: Path | None, skipped: list[str]) -> Iterator[str]:
    """Links must stay inside `root`, if there is one."""
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError as error:
        skipped.append(f"{folder}: {error.strerror}")
        return
    for entry in entries:
        path = folder / entry.name
        if entry.name.startswith((".", "~$")):
            skipped.append(f"{path}: hidden")
        elif entry.is_dir(follow_symlinks=False):
            yield from _walk(path, root, skipped)
        elif not os.path.isfile(path):
            skipped.append(f"{path}: not an ordinary file")
        elif root and entry.is_symlink() and not path.resolve().is_relative_to(root):
            skipped.append(f"{path}: a link that leads out of the folder")
        elif path.suffix.lower() in _SUFFIXES:
            yield str(path)
        elif path.suffix.lower() in _OLDER_OFFICE:
            skipped.append(f"{path}: an older Office format; save it as DOCX, PPTX or XLSX")
        else:
            skipped.append(f"{path}: not a kind of file that is read")
