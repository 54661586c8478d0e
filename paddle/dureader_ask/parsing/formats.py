"""Gives a file to the parser of its format. Each parser's library is imported at its first use.

An Office file's bytes decide its format: many systems export XML, HTML or CSV as .xls or .doc.
"""

import email
import email.policy
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from pathlib import Path

from dureader.errors import DuReaderError, MissingExtra, Unreadable
from dureader_ask.parsing.blocks import Block
from dureader_ask.parsing.decoding import decoded
from dureader_ask.parsing.delimited import read_delimited
from dureader_ask.parsing.office.converting import Foreign, converted
from dureader_ask.parsing.office.package import main_part
from dureader_ask.parsing.plain import parse_text
from dureader_ask.parsing.sheets.sheet import Sheet, sheet_blocks
from dureader_ask.parsing.tables import table_blocks

Parser = Callable[[bytes, list[str]], Iterator[Block]]  # takes the bytes and the notes

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".et")
# What LibreOffice turns each into, where no parser here can open it.
_OFFICE = {
    **dict.fromkeys((*WORKBOOKS, ".ods", ".fods"), "xlsx"),
    **dict.fromkeys((".docx", ".doc", ".wps", ".rtf", ".odt", ".fodt"), "docx"),
    **dict.fromkeys((".pptx", ".ppt", ".dps", ".odp", ".fodp"), "pptx"),
}
_PICTURES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".webp")
_WITH_LINES = (".txt", ".text", ".rst", ".md", ".markdown", ".csv", ".tsv")
_WITHOUT_LINES = (*_OFFICE, *_PICTURES, ".html", ".htm", ".pdf")
_UNSUPPORTED = {
    ".ofd": "OFD is not supported; save it as PDF",
    **dict.fromkeys((".eml", ".msg", ".mbox"), "e-mail is not supported; save its text and files"),
    **dict.fromkeys(
        ".zip .rar .7z .tar .gz .tgz .bz2 .xz".split(), "archives are not supported; unpack it"
    ),
}
_MARKED_UP = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*(?:\{\\rtf|<\?xml.{0,500}?(?:progid=.Word|<w:wordDocument|<office:document\b))",
    re.DOTALL,
)
_COMPOUND, _PACKAGE = b"\xd0\xcf\x11\xe0", b"PK\x03\x04"
_OLDEST_WORD = b"\xdb\xa5"
_BARE_WORKBOOK = re.compile(rb"\x09[\x00\x02\x04\x08][\x04-\x14]\x00")
_WEB_ARCHIVE = re.compile(rb"\s*(?:MIME-Version|Content-Type):", re.IGNORECASE)
_DEEPEST_CHUNK = 5
# What the libraries raise for bytes that break a format. Any other error may be this package's.
_OF_DAMAGE = (
    "BadZipFile CompDocError EOFError NotOleFileError OSError OleFileError ParseError PdfiumError "
    "SyntaxError XLRDError XMLSyntaxError error"
).split()


def is_read(name: str) -> bool:
    """Whether such a file is read when it is found in a folder."""
    return Path(name).suffix.lower() in (*_WITH_LINES, *_WITHOUT_LINES)


def why_not_read(name: str) -> str:
    return _UNSUPPORTED.get(Path(name).suffix.lower(), "not a kind of file that is read")


def has_lines(name: str) -> bool:
    """Whether a line's number means anything to someone who opens the file."""
    return Path(name).suffix.lower() not in _WITHOUT_LINES


def parse(name: str, data: bytes, notes: list[str]) -> Iterator[Block]:
    """Adds a note on each part that is not read."""
    suffix = Path(name).suffix.lower()
    with _naming_the_cause(suffix):
        yield from _blocks(suffix, data, notes)


def read_workbook(name: str, data: bytes, notes: list[str]) -> list[Sheet] | None:
    """None if it is text under a workbook's name."""
    with _naming_the_cause(Path(name).suffix.lower()):
        return _sheets(data, notes)


@contextmanager
def _naming_the_cause(suffix: str) -> Iterator[None]:
    try:
        yield
    except ImportError:
        raise MissingExtra.of(f"reading {suffix}", "documents") from None
    except (DuReaderError, MemoryError):
        raise
    except Exception as error:  # each library has errors of its own
        if type(error).__name__ in _OF_DAMAGE:
            raise DuReaderError(
                f"it is damaged, or no {suffix} file ({type(error).__name__})"
            ) from error
        raise DuReaderError(
            f"reading it failed ({type(error).__name__}); saving it anew may help"
        ) from error


def _blocks(suffix: str, data: bytes, notes: list[str], depth: int = 0) -> Iterator[Block]:
    if suffix in _UNSUPPORTED:
        raise Unreadable(_UNSUPPORTED[suffix])
    if suffix not in _OFFICE and not _MARKED_UP.match(data):
        return _PARSERS.get(suffix, _of_text)(data, notes)
    if depth:
        return _of_office(suffix, data, notes, depth)
    return _of_office_or_converted(suffix, data, notes)


def _of_office_or_converted(suffix: str, data: bytes, notes: list[str]) -> Iterator[Block]:
    """It is read whole first, so that a fault half-way leaves no blocks and no notes."""
    own_notes: list[str] = []
    try:
        with _naming_the_cause(suffix):
            blocks = list(_of_office(suffix, data, own_notes, depth=0))
    except DuReaderError as error:
        is_a_fault = error.__cause__ and data.startswith((_COMPOUND, _PACKAGE))
        if not (isinstance(error, Foreign) or is_a_fault):
            raise
        target = _OFFICE.get(suffix, "docx")
        anew = converted(data, target, str(error))
        notes += [f"{error}, so LibreOffice read it, and parts may be lost"] if is_a_fault else []
        return _of_office(f".{target}", anew, notes, depth=0)
    notes += own_notes
    return iter(blocks)


def _loaded_at_need(module: str, function: str) -> Parser:
    def parser(data: bytes, notes: list[str]) -> Iterator[Block]:
        loaded: Parser = getattr(import_module(f"{__package__}.{module}"), function)
        return loaded(data, notes)

    return parser


def _of_text(data: bytes, notes: list[str]) -> Iterator[Block]:
    return parse_text(decoded(data))


def _of_markdown(data: bytes, notes: list[str]) -> Iterator[Block]:
    from dureader_ask.parsing.markdown import parse_markdown

    return parse_markdown(decoded(data), notes)


def _of_office(suffix: str, data: bytes, notes: list[str], depth: int) -> Iterator[Block]:
    if _MARKED_UP.match(data) or data[30:38] == b"mimetype" or data.startswith(_OLDEST_WORD):
        raise Foreign("it is RTF, OpenDocument, Word's XML or Word 2")
    if (sheets := _sheets(data, notes)) is not None:
        return sheet_blocks(sheets)
    if data.startswith(_PACKAGE):
        from dureader_ask.parsing.slides.pptx import parse_pptx
        from dureader_ask.parsing.word.docx import parse_docx

        part = main_part(data)
        if part.name.startswith("ppt/"):
            return parse_pptx(part, notes)
        return parse_docx(part, notes, partial(_of_chunk, notes=notes, depth=depth + 1))
    if data.startswith(_COMPOUND):
        from dureader_ask.parsing.office.compound import Compound
        from dureader_ask.parsing.slides.ppt import parse_ppt
        from dureader_ask.parsing.word.doc import parse_doc

        streams = Compound(data)
        if "WordDocument" in streams:
            return parse_doc(streams, notes)
        if "PowerPoint Document" in streams:
            return parse_ppt(streams, notes)
        if "EncryptedPackage" in streams:
            raise Unreadable("it is locked with a password")
        raise Foreign(f"it is damaged, or no {suffix} file")
    if suffix.endswith(("x", "m", "odt", "ods", "odp")):
        raise Unreadable(f"it is damaged, or no {suffix} file")
    if _WEB_ARCHIVE.match(data) or decoded(data).lstrip().startswith("<"):
        return _of_html(data, notes)
    return _blocks(".csv" if suffix in WORKBOOKS else ".txt", data, notes)


def _of_html(data: bytes, notes: list[str]) -> Iterator[Block]:
    from dureader_ask.parsing.html import parse_html

    pages = [data]
    if _WEB_ARCHIVE.match(data):
        parts = email.message_from_bytes(data.lstrip(), policy=email.policy.default).walk()
        pages = [p.get_payload(decode=True) for p in parts if p.get_content_type() == "text/html"]  # type: ignore[misc]
    for page in pages:
        yield from parse_html(decoded(page), notes)


def _of_chunk(name: str, data: bytes, notes: list[str], depth: int) -> Iterator[Block]:
    """A file inside a Word file. Its title is not the document's."""
    suffix = ".docx" if data.startswith(_PACKAGE) else Path(name).suffix.lower()
    if suffix not in (".docx", ".txt") and not data.startswith(b"{\\rtf"):
        suffix = ".html"
    if depth > _DEEPEST_CHUNK or data.startswith(b"{\\rtf"):
        notes.append("a document that is embedded in it is not read")
        return
    blocks = _blocks(suffix, data, notes, depth)
    yield from (
        block for block in blocks if block.kind != "heading" or (block.level and block.pieces)
    )


def _sheets(data: bytes, notes: list[str]) -> list[Sheet] | None:
    if data.startswith(_PACKAGE):
        if not (workbook := main_part(data)).name.startswith("xl/"):
            return None
        from dureader_ask.parsing.sheets.xlsx import read_xlsx

        return read_xlsx(data, workbook, notes)
    if data.startswith(_COMPOUND) or _BARE_WORKBOOK.match(data):
        from dureader_ask.parsing.office.compound import Compound
        from dureader_ask.parsing.sheets.xls import read_xls

        if data.startswith(_COMPOUND):
            data = (streams := Compound(data))["Workbook"] or streams["Book"]
        return read_xls(data, notes) if data else None
    if (
        re.search(rb"<(?:\w+:)?Workbook\b", data[:2000].replace(b"\0", b""))
        and b"<html" not in data[:2000].lower()
    ):
        from dureader_ask.parsing.sheets.xml_2003 import read_xml_2003

        return read_xml_2003(decoded(data), notes)
    return None


# Any other file that a user names is plain text.
_PARSERS: dict[str, Parser] = {
    **dict.fromkeys((".html", ".htm", ".xhtml", ".mht", ".mhtml"), _of_html),
    **dict.fromkeys((".md", ".markdown", ""), _of_markdown),
    **dict.fromkeys(_PICTURES, _loaded_at_need("pdf.pictures", "parse_picture")),
    ".pdf": _loaded_at_need("pdf.document", "parse_pdf"),
    ".csv": lambda data, _: table_blocks(read_delimited(decoded(data), None)),
    ".tsv": lambda data, _: table_blocks(read_delimited(decoded(data), "\t")),
}
