"""From lines to blocks. Paragraphs and tables go on across pages."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile

from dureader_ask.parsing.blocks import Block, Piece, joined
from dureader_ask.parsing.grid import Grid, Row, distinct
from dureader_ask.parsing.pdf.lines import Line
from dureader_ask.parsing.pdf.scans import SIZE
from dureader_ask.parsing.pdf.series import headings_among
from dureader_ask.parsing.plain import PAGE_NUMBER, classified, gap_between, runs_on
from dureader_ask.parsing.tables import table_blocks

_NUMBERED = re.compile(
    r"(?:(\d{1,2}(?:\.\d{1,2}){1,3})\.?\s*|[（(][一二三四五六七八九十]+[）)]\s*|\d{1,2}[、\s]\s*)"
    r"[^\W\d][^。，；：:,;\d]{1,22}(?<![.!])"
)
_CHAPTER = re.compile(r"[一二三四五六七八九十]+、[^。]{1,30}")
_CONTINUED = re.compile(
    r"[（(]?(?:续|接上)[^。]{0,30}|[^。]{0,40}[（(](?:续.{0,2}|cont\w*\.?)[）)]"
)
_LARGER = 1.12
_LONGEST_HEADING = 60


def blocks_of(lines: list[Line], running: list[Line]) -> Iterator[Block]:
    sizes: Counter[float] = Counter()
    for line in lines:
        sizes[line.size] += 0 if line.is_scanned else len(line.text)
    body = max(+sizes, key=sizes.__getitem__, default=SIZE)
    # A scan's sizes are only relative to its own usual one.
    lines = [
        replace(line, size=line.size * body / SIZE) if line.is_scanned else line for line in lines
    ]
    sizes.update(line.size for line in lines)
    larger = sorted({round(size) for size in +sizes if size > _LARGER * body}, reverse=True)
    runs = _runs(lines, body)
    title = _title(runs, body)
    # A running header says what the whole file is about, and often more than its title does.
    named = "".join(line.text for line in title or [])
    names = (
        line for line in running if len(line.text) > 5 and not PAGE_NUMBER.fullmatch(line.text)
    )
    header = [
        line for line in names if line.text not in named and not re.search(r"页|\d$", line.text)
    ][:1]
    parts = [header] if header and named in header[0].text else [title or [], header]
    yield Block("heading", joined(map(_pieces, parts)))
    texts = ["".join(line.text for line in run) for run in runs]
    may_head = [bool(_NUMBERED.fullmatch(text) or _CHAPTER.fullmatch(text)) for text in texts]
    in_a_series = headings_among(texts, may_head)
    for place, (run, text) in enumerate(zip(runs, texts, strict=True)):
        first, pieces = run[0], _pieces(run)
        if first.grid:
            yield from table_blocks(_whole_grid([part.grid for part in run]))
        elif run is title or text == "目录":  # the chapters do not stand under that
            continue
        elif (
            first.size > _LARGER * body
            and len(text) <= _LONGEST_HEADING
            and not re.search("[，：:]", text)
            and not (first.is_scanned and re.match("第.{1,5}[章节]", text))  # its size is a guess
        ):
            yield Block("heading", pieces, min(larger.index(round(first.size)) + 1, 6))
        elif may_head[place] and place not in in_a_series:
            yield Block("item", pieces)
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
    for line, following in zip(lines, [*lines[1:], None], strict=False):
        is_between_tables = runs and runs[-1][-1].grid and following and following.grid
        if is_between_tables and _CONTINUED.fullmatch(line.text) and line.page > runs[-1][-1].page:
            continue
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
        pieces += line.pieces(number)
    return pieces
