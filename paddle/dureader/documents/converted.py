"""PDF, Office and HTML files, through the libraries of the extra `documents`."""

import io
import re
import threading
import warnings
import zipfile
from collections.abc import Iterator

from dureader.documents.blocks import Block
from dureader.documents.markdown import parse_markdown
from dureader.documents.plain import parse_plain
from dureader.errors import DuReaderError

MOST_UNPACKED_BYTES = 200_000_000

_CONVERTERS = {".docx": "DocxConverter", ".pptx": "PptxConverter", ".xlsx": "XlsxConverter"}
_OLE = b"\xd0\xcf\x11\xe0"  # Office wraps a file with a password in its older format
_pdfium_in_use = threading.Lock()  # it is not safe in threads


def parse_pdf(data: bytes, notes: list[str]) -> Iterator[Block]:
    pages = _pdf_pages(data)
    blank = [str(number) for number, text in enumerate(pages, 1) if not text.strip()]
    if len(blank) == len(pages):
        raise DuReaderError("it holds no text, and seems to be a scan; run OCR on it")
    if blank:
        notes.append(f"no text, perhaps a scan, on page {', '.join(blank)}")
    for number, text in enumerate(pages, 1):
        # PDFium marks a hyphen at the end of a line with U+FFFE.
        for block in parse_plain(re.sub("\r\n?", "\n", text).replace("\ufffe", "")):
            block.page = number
            yield block


def parse_office(data: bytes, suffix: str) -> Iterator[Block]:
    if data.startswith(_OLE):
        raise DuReaderError("it is locked with a password, or in Office's older format")
    try:
        size = sum(entry.file_size for entry in zipfile.ZipFile(io.BytesIO(data)).infolist())
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        raise DuReaderError(f"it is damaged, or no {suffix} file") from None
    _check_unpacked(size)
    text = _to_markdown(data, _CONVERTERS[suffix])
    if suffix == ".xlsx":  # what pandas writes for an empty cell, and after a whole number
        text = re.sub(r"((?<=\| )(NaN|NaT|Unnamed: \d+)|(?<=\d)\.0)(?= \|)", "", text)
    return parse_markdown(text)


def parse_html(text: str) -> Iterator[Block]:
    return parse_markdown(_to_markdown(text.encode(), "HtmlConverter"))


def _pdf_pages(data: bytes) -> list[str]:
    import pypdfium2

    pages, size = [], 0
    with _pdfium_in_use:
        try:
            with pypdfium2.PdfDocument(data) as document:
                for page in document:
                    pages.append(page.get_textpage().get_text_range())
                    page.close()
                    _check_unpacked(size := size + len(pages[-1]))
        except pypdfium2.PdfiumError as error:
            is_locked = "password" in str(error).lower()
            raise DuReaderError(
                "it is locked with a password" if is_locked else "it is damaged, or no PDF"
            ) from None
    return pages


def _to_markdown(data: bytes, converter: str) -> str:
    """The converter is called by name, so that a file's contents cannot choose another."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of audio tools, and of styles that it does not know
        import markitdown

        convert = getattr(markitdown.converters, converter)().convert
        try:
            result = convert(io.BytesIO(data), markitdown.StreamInfo(charset="utf-8"))
        except markitdown.MissingDependencyException:
            raise ModuleNotFoundError(name="markitdown") from None
        except Exception as error:  # each of the parsers under it has errors of its own
            raise DuReaderError(f"it is damaged ({type(error).__name__})") from None
    title = " ".join((result.title or "").split())
    front_matter = f"---\ntitle: {title}\n---\n" if title else ""
    text = re.sub("\r\n?", "\n", str(result.markdown))
    return front_matter + text.removeprefix(f"{title}\n")  # a page without <body> repeats it


def _check_unpacked(size: int) -> None:
    if size > MOST_UNPACKED_BYTES:
        raise DuReaderError(f"it unpacks to more than {MOST_UNPACKED_BYTES // 10**6} MB")
