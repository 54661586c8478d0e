"""Gives a file to the parser of its format. Each parser's library is imported at its first use."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from dureader.documents.parsing.blocks import Block
from dureader.documents.parsing.delimited import read_delimited
from dureader.documents.parsing.grid import Grid
from dureader.documents.parsing.limits import check_bytes
from dureader.documents.parsing.plain import parse_text
from dureader.documents.parsing.sheets import Sheet, read_xls, read_xlsx, sheet_blocks
from dureader.documents.parsing.tables import table_blocks
from dureader.errors import DuReaderError, MissingExtra, Unreadable
from dureader.files.text import decoded

_WITH_LINES = (".txt", ".text", ".rst", ".md", ".markdown", ".csv", ".tsv")
_WITHOUT_LINES = (".docx", ".pptx", ".xlsx", ".xls", ".html", ".htm", ".pdf")
_MARKUP = re.compile(rb"(?:\xef\xbb\xbf)?\s*<")
_OLE = b"\xd0\xcf\x11\xe0"  # Office's older format, in which it also wraps a file with a password


def is_read(name: str) -> bool:
    """Whether such a file is read when it is found in a folder."""
    return Path(name).suffix.lower() in (*_WITH_LINES, *_WITHOUT_LINES)


def has_lines(name: str) -> bool:
    """Whether a line's number means anything to someone who opens the file."""
    return Path(name).suffix.lower() not in _WITHOUT_LINES


def parse(name: str, data: bytes, notes: list[str]) -> Iterator[Block]:
    """Adds a note on each part that is not read."""
    suffix = Path(name).suffix.lower()
    with _naming_the_cause(suffix):
        yield from _blocks(suffix, data, notes)


def first_grid(name: str, data: bytes) -> Grid:
    """The cells of a CSV or TSV file, or of a workbook's first sheet."""
    suffix = Path(name).suffix.lower()
    with _naming_the_cause(suffix):
        if suffix in (".csv", ".tsv"):
            return read_delimited(decoded(data), "\t" if suffix == ".tsv" else None)
        return next((sheet.grid() for sheet in _sheets(suffix, data, []) if sheet.rows), [])


@contextmanager
def _naming_the_cause(suffix: str) -> Iterator[None]:
    try:
        yield
    except ImportError:
        raise MissingExtra.of(f"reading {suffix}", "documents") from None
    except (DuReaderError, MemoryError):
        raise
    except Exception as error:  # each library has errors of its own
        raise DuReaderError(
            f"it is damaged, or no {suffix} file ({type(error).__name__})"
        ) from error


def _blocks(suffix: str, data: bytes, notes: list[str]) -> Iterator[Block]:
    # Many web sites export a table as HTML, and call the file .xls.
    if suffix in (".html", ".htm") or (suffix == ".xls" and _MARKUP.match(data)):
        from dureader.documents.parsing.html import parse_html

        return parse_html(decoded(data), notes)
    if suffix == ".pdf":
        from dureader.documents.parsing.pdf import parse_pdf

        return parse_pdf(data, notes)
    if suffix == ".docx":
        from dureader.documents.parsing.word import parse_word

        return parse_word(_checked_package(data), notes)
    if suffix == ".pptx":
        from dureader.documents.parsing.slides import parse_slides

        return parse_slides(_checked_package(data), notes)
    if suffix in (".md", ".markdown", ""):
        from dureader.documents.parsing.markdown import parse_markdown

        return parse_markdown(decoded(data), notes)
    if suffix in (".xlsx", ".xls"):
        return sheet_blocks(_sheets(suffix, data, notes))
    if suffix in (".csv", ".tsv"):
        return table_blocks(first_grid(f"table{suffix}", data))
    return parse_text(decoded(data))


def _sheets(suffix: str, data: bytes, notes: list[str]) -> list[Sheet]:
    if suffix == ".xls" and not data.startswith(b"PK"):
        return read_xls(data, notes)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of styles and extensions, which hold no text
        return read_xlsx(_checked_package(data), notes)


def _checked_package(data: bytes) -> bytes:
    """An Office file, before a library unpacks it."""
    if data.startswith(_OLE):
        raise Unreadable("it is locked with a password, or in Office's older format")
    entries = zipfile.ZipFile(io.BytesIO(data)).infolist()
    check_bytes(sum(entry.file_size for entry in entries), "unpacks to")
    return data
