"""A PDF file. Only a page without usable text goes through OCR."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, closing
from functools import cache, partial

from dureader.errors import MissingExtra, Unreadable
from dureader.files.progress import progress_bar
from dureader_ask.parsing.blocks import Block
from dureader_ask.parsing.pdf.flow import blocks_of
from dureader_ask.parsing.pdf.lines import Line, lines_of
from dureader_ask.parsing.pdf.margins import in_margins, running_lines
from dureader_ask.parsing.pdf.ocr import LONGEST_SIDE, engine, recognised
from dureader_ask.parsing.pdf.order import in_reading_order
from dureader_ask.parsing.pdf.pdfium import Page, read_pages
from dureader_ask.parsing.pdf.ruled import tables_and_rest
from dureader_ask.parsing.pdf.scans import Scans, Text


def parse_pdf(data: bytes, notes: list[str]) -> Iterator[Block]:
    pages: list[list[Line]] = []
    margins: list[list[Line]] = []
    faults: dict[str, list[str]] = defaultdict(list)
    scans, missing = cache(partial(Scans, data)), None
    with ExitStack() as stack:
        bar = cache(lambda count: stack.enter_context(progress_bar("OCR", count, unit="pages")))
        for page, count in stack.enter_context(closing(read_pages(data, notes))):
            if not page.fault:
                tables, characters = tables_and_rest(page)
                lines = lines_of(characters, page.number)
                pages.append([*lines, *tables])
                margins.append(in_margins(lines, page.top, page.bottom))
                continue
            try:
                bar(count).update(page.number - 1 - bar(count).n)
                lines = scans().lines(page.number, partial(_recognised, page), notes)
            except MissingExtra as error:
                lines, missing = [], error
            except Unreadable as error:
                lines, page.fault = [], f"{error}:"
            if not lines:
                faults[page.fault].append(str(page.number))
                continue
            heights = [line.baseline for line in lines]
            pages.append(lines)
            margins.append(in_margins(lines, min(heights), max(heights)))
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


def _recognised(page: Page) -> list[Text]:
    engine()  # before the page is drawn
    assert page.picture
    return recognised(page.picture(LONGEST_SIDE))
