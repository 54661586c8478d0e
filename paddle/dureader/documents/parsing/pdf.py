"""PDF as blocks: pages lose their running lines, and paragraphs and tables go on across them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import takewhile

from dureader.documents.parsing.blocks import Block, Piece, cleaned, joined
from dureader.documents.parsing.grid import Grid, Row, distinct
from dureader.documents.parsing.pdf_layout import Line, in_reading_order, level_lines, lines_of
from dureader.documents.parsing.pdf_pages import Page, read_pages
from dureader.documents.parsing.pdf_tables import tables_and_rest
from dureader.documents.parsing.plain import classified, gap_between, runs_on
from dureader.documents.parsing.tables import table_blocks
from dureader.errors import Unreadable

_PAGE_NUMBER = re.compile(
    r"[-—–·\s]*(?:第?\s*\d{1,4}\s*页?(?:\s*[/,，]?\s*共?\s*\d{1,4}\s*页?)?|[ivx]{1,5}"
    r"|page \d+(?: of \d+)?)[-—–·\s]*",
    re.IGNORECASE,
)
_NUMBERED = re.compile(
    r"(?:(\d{1,2}(?:\.\d{1,2}){1,3})\.?\s*|[（(][一二三四五六七八九十]+[）)]\s*|\d{1,2}[、\s]\s*)"
    r"[^\W\d][^。，；：:,;\d]{1,22}(?<![.!])"
)
_MARGIN = 0.13  # of a page's height
_LARGER = 1.12
_LONGEST_HEADING = 60


def parse_pdf(data: bytes, notes: list[str]) -> Iterator[Block]:
    pages: list[list[Line]] = []
    margins: list[list[Line]] = []
    faults: dict[str, list[int]] = defaultdict(list)
    for page in read_pages(data):
        if page.fault:
            faults[page.fault].append(page.number)
            continue
        tables, characters = tables_and_rest(page)
        lines = lines_of(characters)
        for line in lines:
            line.page = page.number
        pages.append([*lines, *tables])
        margins.append(_in_margins(lines, page))
    if not pages:
        cause = (
            "its text is garbled"
            if "garbled text" in faults
            else "it holds no text, and seems to be a scan"
        )
        raise Unreadable(f"{cause}; run OCR on it")
    notes += [
        f"{fault} on page {', '.join(map(str, numbers))}" for fault, numbers in faults.items()
    ]
    running = _running(margins)
    left_out = set(map(id, running))
    lines = [
        line
        for page in pages
        for line in in_reading_order([line for line in page if id(line) not in left_out])
    ]
    return _blocks(lines, running)


def _in_margins(lines: list[Line], page: Page) -> list[Line]:
    """Those of the two first and the two last rows that lie near the page's edge."""
    rows, margin = level_lines(lines), _MARGIN * (page.bottom - page.top)
    outer = [row.baseline for row in rows[:2] if row.baseline < page.top + margin]
    outer += [row.baseline for row in rows[-2:] if row.baseline > page.bottom - margin]
    return [line for line in lines if any(_is_level(line, y) for y in outer)]


def _running(margins: list[list[Line]]) -> list[Line]:
    """Page numbers, and what stands at one height on several pages, perhaps with their number."""
    pages: dict[tuple[str, int], set[int]] = defaultdict(set)
    for line in (line for lines in margins for line in lines):
        for key in _looks(line):
            pages[key].add(line.page)
    enough = 2 if len(margins) < 5 else 3

    def is_running(line: Line, row: list[Line]) -> bool:
        # A bare number beside other text may be a value, unless it counts the pages.
        if _PAGE_NUMBER.fullmatch(line.text) and not (line.text.isdigit() and len(row) > 1):
            return True
        is_numbered = any(other.text.isdigit() and _counts_pages(other, pages) for other in row)
        repeats = any(len(pages[key]) >= enough for key in _looks(line))
        return (is_numbered or repeats) and not line.text.endswith("。")

    return [
        line
        for lines in margins
        for line in lines
        if is_running(line, [other for other in lines if _is_level(line, other.baseline)])
    ]


def _counts_pages(number: Line, pages: dict[tuple[str, int], set[int]]) -> bool:
    *_, counted = _looks(number)
    return len(pages[counted]) > 1


def _is_level(line: Line, baseline: float) -> bool:
    return abs(line.baseline - baseline) < 0.5 * line.size


def _looks(line: Line) -> Iterator[tuple[str, int]]:
    """The line as it is, and with each of its numbers counted from the page's own."""
    text, height = line.text, round(line.baseline / 6)
    yield text, height
    for number in re.finditer(r"\d{1,4}", text):
        yield (
            f"{text[: number.start()]}\0{int(number[0]) - line.page}{text[number.end() :]}",
            height,
        )


def _blocks(lines: list[Line], running: list[Line]) -> Iterator[Block]:
    sizes: Counter[float] = Counter()
    for line in lines:
        sizes[line.size] += len(line.text)
    body = max(sizes, key=sizes.__getitem__, default=0.0)
    larger = sorted({round(size) for size in sizes if size > _LARGER * body}, reverse=True)
    runs = _runs(lines, body)
    title = _title(runs, body)
    # A running header says what the whole file is about, and often more than its title does.
    named = "".join(line.text for line in title or [])
    names = (
        line for line in running if len(line.text) > 5 and not _PAGE_NUMBER.fullmatch(line.text)
    )
    header = [
        line for line in names if line.text not in named and not re.search(r"页|\d$", line.text)
    ][:1]
    parts = [header] if header and named in header[0].text else [title or [], header]
    yield Block("heading", joined(map(_pieces, parts)))
    for run in runs:
        first, pieces = run[0], _pieces(run)
        text = "".join(line.text for line in run)
        if first.grid:
            yield from table_blocks(_whole_grid([part.grid for part in run]))
        elif run is title or text == "目录":  # the chapters do not stand under that
            continue
        elif (
            first.size > _LARGER * body
            and len(text) <= _LONGEST_HEADING
            and not re.search("[，：:]", text)
        ):
            yield Block("heading", pieces, min(larger.index(round(first.size)) + 1, 6))
        elif numbered := _NUMBERED.fullmatch(text):
            depth = numbered[1].count(".") if numbered[1] else text[0].isdigit()
            yield Block("heading", pieces, min(9 + depth, 11))
        else:
            yield from classified(pieces)


def _whole_grid(parts: list[Grid]) -> Grid:
    """Each page may repeat the header, and leave empty a merged cell that began before it."""
    grid = list(parts[0])
    for part in parts[1:]:
        pairs = zip(map(_texts, part), map(_texts, parts[0]), strict=False)
        rows = part[len(list(takewhile(lambda pair: pair[0] == pair[1], pairs))) :]
        for row in takewhile(lambda row: 0 not in row and len(row) > 1, rows):
            row.update({column: cell for column, cell in grid[-1].items() if column < min(row)})
        grid += rows
    return grid


def _texts(row: Row) -> list[str]:
    return [cell.text for cell in distinct(row)]


def _title(runs: list[list[Line]], body: float) -> list[Line] | None:
    """The largest text at the start of the first page."""
    first = [run for run in runs[:6] if run[0].page == runs[0][0].page and not run[0].grid]
    largest = max(first, key=lambda run: run[0].size, default=None)
    return largest if largest and largest[0].size > _LARGER * body and len(largest) < 4 else None


def _runs(lines: list[Line], body: float) -> list[list[Line]]:
    """The lines of each paragraph or heading, and the parts of each table."""
    runs: list[list[Line]] = []
    for line in lines:
        if runs and _goes_on(runs[-1][-1], line, body):
            runs[-1].append(line)
        else:
            runs.append([line])
    return runs


def _goes_on(line: Line, after: Line, body: float) -> bool:
    if line.grid or after.grid:
        same_columns = len(line.edges) == len(after.edges)
        return same_columns and after.page == line.page + 1
    if abs(line.size - after.size) > 0.1 * line.size or not runs_on(line.text, after.text):
        return False
    is_near = after.page != line.page or after.baseline - line.baseline < 2.8 * line.size
    is_cover_title = line.size > 1.4 * body and after.page == line.page
    return is_near and (line.is_full or is_cover_title) and not _NUMBERED.fullmatch(after.text)


def _pieces(run: list[Line]) -> list[Piece]:
    pieces: list[Piece] = []
    for number, line in enumerate(run):
        if number and line.text and not run[number - 1].text.endswith("-"):
            pieces += gap_between(run[number - 1].text, line.text)
        pieces += cleaned(line.text, number, page=line.page)
    return pieces
