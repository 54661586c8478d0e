"""A PDF file. OCR reads a page without usable text, and a large picture that has none."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, closing
from functools import cache, partial

from dureader.errors import MissingExtra, Unreadable
from dureader.files.progress import progress_bar
from dureader_ask.parsing.blocks import Block
from dureader_ask.parsing.notes import PICTURES
from dureader_ask.parsing.pdf.flow import blocks_of
from dureader_ask.parsing.pdf.lines import Line, lines_of
from dureader_ask.parsing.pdf.margins import in_margins, running_lines
from dureader_ask.parsing.pdf.ocr import engine, recognised
from dureader_ask.parsing.pdf.order import in_reading_order
from dureader_ask.parsing.pdf.pdfium import Page, read_pages
from dureader_ask.parsing.pdf.ruled import tables_and_rest
from dureader_ask.parsing.pdf.scans import SIZE, Scan, Scans


def parse_pdf(data: bytes, notes: list[str]) -> Iterator[Block]:
    pages: list[list[Line]] = []
    margins: list[list[Line]] = []
    faults: dict[str, list[str]] = defaultdict(list)
    scans, missing = cache(partial(Scans, data)), None
    with ExitStack() as stack:
        bar = cache(lambda count: stack.enter_context(progress_bar("OCR", count, unit="pages")))
        for page, count in stack.enter_context(closing(read_pages(data, notes))):
            scanned: list[Line] = []
            try:
                if page.fault or page.scan_top is not None:
                    bar(count).update(page.number - 1 - bar(count).n)
                    scanned = scans().lines(page.number, partial(_recognised, page), notes)
            except MissingExtra as error:
                missing = error
            except Unreadable as error:
                page.fault = page.fault and f"{error}:"
            if not scanned and (page.fault or page.has_pictures):
                faults[page.fault or f"{PICTURES},"].append(str(page.number))
            if not page.fault:
                typed, tables = _typed(page)
                pages += _around_the_scan([*typed, *tables], scanned, page.scan_top)
                margins.append(in_margins(typed, page.top, page.bottom))
            elif scanned:
                heights = [line.baseline for line in scanned]
                prose = [line for line in scanned if not line.grid]
                pages.append(scanned)
                margins.append(in_margins(prose, min(heights), max(heights)))
    causes = [f"{fault} on page {', '.join(numbers)}" for fault, numbers in faults.items()]
    if not any(pages) and missing:
        raise MissingExtra(f"it is a scan, or its text is garbled; {missing}")
    if not any(pages) and causes:
        raise Unreadable("; ".join(causes))
    notes += [*causes, str(missing)] if missing else causes
    running = running_lines(margins)
    left_out = set(map(id, running))
    lines = [
        line
        for page in pages
        for line in in_reading_order([line for line in page if id(line) not in left_out])
    ]
    return blocks_of(lines, running)


def _typed(page: Page) -> tuple[list[Line], list[Line]]:
    """Its lines, and its ruled tables."""
    tables, rest = tables_and_rest(page.characters, page.horizontal, page.vertical, page.number)
    return lines_of(rest, page.number), tables


def _around_the_scan(typed: list[Line], scanned: list[Line], top: float | None) -> list[list[Line]]:
    """The parts of a page, from the top down. Each is laid out by itself."""
    if not scanned or top is None:
        return [typed]
    for line in scanned:  # a picture's large letters head nothing that is typed
        line.size = min(line.size, SIZE)
    above = [line for line in typed if line.baseline < top]
    return [above, scanned, [line for line in typed if line.baseline >= top]]


def _recognised(page: Page) -> Scan:
    engine()  # before the page is drawn
    assert page.picture
    return recognised(page.picture())
