"""From a grid to blocks. A row reads as `城市：上海；住宿费：590元`, and knows its title."""

import re
from bisect import bisect
from collections.abc import Iterator
from itertools import groupby, pairwise

from dureader_ask.parsing import headers
from dureader_ask.parsing.blocks import Block, joined, row_block
from dureader_ask.parsing.grid import Grid, GridCell, Row, distinct
from dureader_ask.parsing.plain import FAQ_LEVEL

_QUESTIONS = re.compile(
    r".{0,4}(?:问题|提问|問題)(?:描述|内容|标题)?|问|questions?|q", re.IGNORECASE
)
_ANSWERS = re.compile(r".{0,4}(?:答案|回答|解答|答复|回复)(?:内容)?|答|answers?|a", re.IGNORECASE)
_SPREAD_OUT = re.compile(r"(?<=[\u3400-\u9fff])\s+(?=[\u3400-\u9fff])")
_LONGEST_TITLE = 100
_TITLE = re.compile(f"[^。；]{{1,{_LONGEST_TITLE}}}")
_ROWS_SAMPLED = 30


def table_blocks(grid: Grid) -> Iterator[Block]:
    """The grid may hold several tables, one under another or side by side."""
    for part in _side_by_side(grid):
        yield from _Table(part).blocks()


class _Table:
    """Goes down the rows, and remembers the title and the header that hold for them."""

    def __init__(self, grid: Grid) -> None:
        self.grid = grid
        self.titles: list[GridCell] = []
        self.group: list[GridCell] = []  # a line inside the table, such as `流动资产：`
        self.header: Grid = []
        self.names: dict[int, list[GridCell]] = {}
        self.unshown: dict[GridCell, None] = {}  # names that no row has had a value for
        self.width = 0  # of the part that repeats, where the header does
        self.faq = _faq_columns({}, grid)
        self.is_in_doubt = False  # since a row that may have been another header

    def blocks(self) -> Iterator[Block]:
        grid, number = self.grid, 0
        banners: list[GridCell] = []
        is_at_a_start = True
        if len({column for row in grid for column in row}) == 1:
            yield from _paragraphs([cell for row in grid for cell in row.values()])
            return
        while number < len(grid):
            row, height = grid[number], 0
            if row and self._is_banner(row):
                new = [cell for cell in distinct(row) if cell not in banners]
                banners += new
                yield from _paragraphs(new)
            elif row:
                starts = is_at_a_start and not self._fits(number)
                height = headers.header_height(grid, number, starts, self.header)
                if height:
                    yield from self._take_header(number, height)
                elif self.names and headers.may_be_a_header(grid, number):
                    self.is_in_doubt = True
                self._take_banners(banners, starts_a_table=bool(height) or not self.names)
                if not height:
                    yield from self._rows(number)
                banners = []
            is_at_a_start = not row or bool(banners) or not self.names
            number += height or 1
        yield from _paragraphs(list(self.unshown))

    def _is_banner(self, row: Row) -> bool:
        """Under a header, a lone value in a later column is data. So are the names of groups
        that stand side by side in a folded table: each holds only for its own part."""
        if self.width and len(distinct(row)) > 1:
            return False
        first = min(self.names, default=min(row))
        return headers.is_banner(row) and min(row) <= first

    def _fits(self, number: int) -> bool:
        """Whether the row, after a gap, goes on under the same header."""
        row = self.grid[number]
        cells = distinct(row)
        is_like_a_header = 2 * sum(map(headers.is_name, cells)) > len(cells)
        is_like_a_header = is_like_a_header or (
            headers.names_amounts(self.grid, number)
            and (not self.grid[number - 1] or headers.may_be_a_header(self.grid, number))
        )
        return (
            row.keys() <= self.names.keys()
            and not is_like_a_header
            and len(row) > len(self.names) / 2
        )

    def _take_header(self, number: int, height: int) -> Iterator[Block]:
        self.header = self.grid[number : number + height]
        names = headers.column_names(self.header)
        if list(map(_name, names.values())) != list(map(_name, self.names.values())):
            yield from _paragraphs(list(self.unshown))
        self.names, self.width, self.is_in_doubt = names, _repeating_width(names), False
        self.unshown = dict.fromkeys(cell for levels in names.values() for cell in levels)
        self.faq = _faq_columns(names, self.grid[number + height : number + height + _ROWS_SAMPLED])

    def _take_banners(self, banners: list[GridCell], starts_a_table: bool) -> None:
        banners = [cell for cell in banners if _TITLE.fullmatch(cell.text)]
        if banners and starts_a_table:
            above = [cell for cell in self.titles if not headers.is_note(cell)][:-1]
            self.titles, self.group = [*above[:1], *banners[-3:]], []
        elif banners:
            self.group = banners[-1:]

    def _rows(self, number: int) -> Iterator[Block]:
        row = self.grid[number]
        title = " ".join(_name([cell]) for cell in [*self.titles, *self.group])
        if self.is_in_doubt:
            yield _row([("", cell.in_doubt()) for cell in distinct(row)], title)
            return
        if not self.names or self._is_form_again(number):
            fields = _without_a_header(self.grid, number)
        else:
            fields = self._named(row)
        if self.faq and all(column in row for column in self.faq):
            yield from _asked_and_answered(fields, *(row[column] for column in self.faq))
        elif self.width:
            first = min(self.names)
            for _, columns in groupby(sorted(row), lambda column: (column - first) // self.width):
                yield _row(self._named({column: row[column] for column in columns}), title)
        else:
            yield _row(fields, title)

    def _is_form_again(self, number: int) -> bool:
        """A form may go on below a table. A value then lies across the table's columns."""
        row = self.grid[number]
        cells = distinct(row)
        values = {value for name, value in headers.form_fields(self.grid, number) if name}
        values.update(cells[1:] if len(cells) == 2 and len(self.names) > 2 else [])
        return any(
            row[left] is row[right]
            and row[left] in values
            and self.names.get(left) != self.names.get(right)
            for left, right in pairwise(sorted(row))
        )

    def _named(self, row: Row) -> list[tuple[str, GridCell]]:
        names: dict[GridCell, list[GridCell]] = {}
        for column in sorted(row):
            levels = names.setdefault(row[column], [])
            levels += [c for c in self.names.get(column, []) if c not in (*levels, row[column])]
            for name in self.names.get(column, []):
                self.unshown.pop(name, None)
        return [(_name(levels), cell) for cell, levels in names.items()]


def _without_a_header(grid: Grid, number: int) -> list[tuple[str, GridCell]]:
    """Names stand beside their values: in a form, and in a table of two columns."""
    cells = distinct(grid[number])
    if len(cells) == 2 and len(cells[0].text) <= _LONGEST_TITLE:
        return [(_name(cells[:1]), cells[1])]
    fields = headers.form_fields(grid, number)
    if not fields and _lies_in_a_form(grid, number):
        fields = list(zip(cells[::2], cells[1::2], strict=True))
    fields = fields or [(None, cell) for cell in cells]
    return [(_name([name]) if name else "", cell) for name, cell in fields]


def _lies_in_a_form(grid: Grid, number: int) -> bool:
    """Its names may be unusual ones. The same layout just above or below then shows them."""
    row = grid[number]
    return any(
        grid[other].keys() == row.keys()
        and len(distinct(grid[other])) == len(distinct(row))
        and 2 * len(headers.form_fields(grid, other)) == len(distinct(row))
        for other in (number - 1, number + 1)
        if 0 <= other < len(grid)
    )


def _name(levels: list[GridCell]) -> str:
    return " ".join(_SPREAD_OUT.sub("", cell.text).rstrip("：:") for cell in levels)


def _row(fields: list[tuple[str, GridCell]], title: str) -> Block:
    return row_block(((name, cell.pieces) for name, cell in fields), title)


def _paragraphs(cells: list[GridCell]) -> Iterator[Block]:
    for cell in dict.fromkeys(cells):
        yield Block("paragraph", cell.pieces)


def _faq_columns(names: dict[int, list[GridCell]], rows: Grid) -> tuple[int, int] | None:
    """Those of the questions and of their answers: by their names, or by the question marks."""
    asking = [column for column, levels in names.items() if _QUESTIONS.fullmatch(_name(levels))]
    answering = [column for column, levels in names.items() if _ANSWERS.fullmatch(_name(levels))]
    if asking and answering:
        return asking[0], answering[0]
    rows = [row for row in rows[:_ROWS_SAMPLED] if len(row) > 1]
    for column in sorted({column for row in rows for column in row}):
        marked = [row for row in rows if column in row and row[column].text[-1] in "?？"]
        if 2 * len(marked) > len(rows) and (later := [c for c in marked[0] if c > column]):
            return column, max(later, key=lambda other: len(marked[0][other].text))
    return None


def _asked_and_answered(
    fields: list[tuple[str, GridCell]], question: GridCell, answer: GridCell
) -> Iterator[Block]:
    """As a FAQ in prose: the question is a heading, under one that holds the other cells."""
    others = [cell.pieces for _, cell in fields if cell not in (question, answer)]
    yield Block("heading", joined(others), FAQ_LEVEL - 1)
    yield Block("heading", question.pieces, FAQ_LEVEL)
    yield Block("paragraph", answer.pieces)
    yield Block("heading", [], FAQ_LEVEL - 1)


def _repeating_width(names: dict[int, list[GridCell]]) -> int:
    """A long table is often folded, so that the same columns stand twice or more in a row."""
    columns, texts = list(names), {column: _name(levels) for column, levels in names.items()}
    for width in range(2, len(columns) // 2 + 1):
        if len(columns) % width == 0 and columns[-1] - columns[0] == len(columns) - 1:
            pairs = [(column, column + width) for column in columns[:-width]]
            repeats = sum(texts[a] == texts[b] and names[a] != names[b] for a, b in pairs)
            if repeats >= 0.75 * len(pairs):
                return width
    return 0


def _side_by_side(grid: Grid) -> list[Grid]:
    """An empty column parts two tables if each has two columns, and its own first one of text."""
    columns = sorted({column for row in grid for column in row})
    edges = [0]
    for number in range(2, len(columns) - 1):
        if columns[number] > columns[number - 1] + 1 and number >= edges[-1] + 2:
            texts = [row[columns[number]].text for row in grid if columns[number] in row]
            if 2 * sum(not text[0].isdigit() for text in texts) > len(texts):
                edges.append(number)
    if len(edges) == 1:
        return [grid]
    starts = [columns[edge] for edge in edges]
    parts: list[Grid] = [[{} for _ in grid] for _ in starts]
    for number, row in enumerate(grid):
        for column, cell in row.items():
            parts[bisect(starts, column) - 1][number][column] = cell
    return parts
