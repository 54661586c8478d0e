"""Finds tables without ruled lines: rows whose texts stand in the same columns."""

import math
import re
import statistics
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from dureader_ask.parsing.grid import Grid
from dureader_ask.parsing.pdf.lines import Line, cell_of, merged, rows_of

Row = list[Line]  # those at one height
Column = tuple[float, float]

_MARKER = re.compile(
    r"\W|[（(]?(?:[\d.]{1,6}|[a-zA-Z]|[一二三四五六七八九十]+)[）)、.]?|第.{1,6}[章节条]"
)
_WIDEST_GAP = 4.5  # between two rows, in sizes of the text
_HALF_A_LINE, _LINE_SPACING = 0.9, 1.6  # at most, in sizes of the text
_MOST_LONE_ROWS = 3  # in a run: the lines of a wrapped cell, or the name of a group
_SHORT = 9  # in sizes of the text; a column of prose is wider


def with_aligned_tables(lines: list[Line]) -> list[Line]:
    """From the top down. Lines at one height become one, and so does each table."""
    rows, found, number = rows_of(lines), [], 0
    while number < len(rows):
        run = _run(rows, number)
        table = _table(run) if len(run) > 1 else None
        found += [table] if table else list(map(merged, run))
        number += len(run)
    return found


def _run(rows: list[Row], first: int) -> list[Row]:
    """The rows from this one on that may be one table."""
    last = first  # that has several texts
    for number in range(first + 1, len(rows)) if len(rows[first]) > 1 else ():
        row, gap = rows[number], rows[number][0].baseline - rows[number - 1][0].baseline
        if row[0].grid or gap > _WIDEST_GAP * row[0].size or number - last > _MOST_LONE_ROWS + 1:
            break
        if len(row) > 1:
            last = number
        elif sum(_overlap(_span(row[0]), _span(other)) > 0 for other in rows[last]) > 1:
            break  # prose, or the next table's title
    end = last + 1
    while (
        first < last and end < len(rows) and _goes_on_in_a_cell(rows[first : end + 1], rows[last])
    ):
        end += 1
    return rows[first:end]


def _goes_on_in_a_cell(rows: list[Row], full: Row) -> bool:
    """Of the last of the rows. A line under the first column may be prose, unless it is only half
    a line lower, in the middle of its row."""
    line, *others = rows[-1]
    gap = (line.baseline - rows[-2][0].baseline) / (line.size or 1)
    under = [other for other in full if _overlap(_span(line), _span(other)) > 0]
    most = _LINE_SPACING if line.left > rows[0][0].right else _HALF_A_LINE
    return not others and not line.grid and len(under) <= 1 and gap < most


def _table(rows: list[Row]) -> Line | None:
    columns = _columns(rows)
    rows = [[part for line in row for part in _by_columns(line, columns)] for row in rows]
    places = [[_places(line, columns) for line in row] for row in rows]
    least = max(2, len(columns) / 2)
    full = [n for n, row in enumerate(places) if len({own[0] for own in row}) >= least]
    if len(full) < (3 if len(columns) < 3 else 2) or _is_prose([rows[n] for n in full], columns):
        return None
    first, wrapped = rows[0][0], _wrapped(rows, places)
    full = [n for n in full if n not in wrapped] or full
    cells: dict[int, dict[range, list[Line]]] = defaultdict(lambda: defaultdict(list))
    for owner, row, row_places in zip(_owners(rows, full, wrapped), rows, places, strict=True):
        for line, place in zip(row, row_places, strict=True):
            cells[owner][place].append(line)
    grid: Grid = []
    for _, held in sorted(cells.items()):
        grid.append({})
        for place, lines in _without_overlaps(held).items():
            cell = cell_of(lines, columns[place[-1]][1] - columns[place[0]][0])
            if len(place) > 1 and len(grid) > 2 and len(held) > 1 and re.search(r"\d", cell.text):
                cell = cell.in_doubt()  # two cells may have run together
            elif lines[0].is_scanned and len(grid) > 1 and _is_ambiguous(held):
                cell = cell.in_doubt()
            grid[-1].update(dict.fromkeys(place, cell))
    edges = [columns[0][0], *(right for _, right in columns)]
    return Line("", edges[0], edges[-1], first.baseline, 0, first.page, grid=grid, edges=edges)


def _is_ambiguous(row: dict[range, list[Line]]) -> bool:
    """Without rules, the two lines of its key may be two rows, of which one has empty cells."""
    return len(row[min(row, key=lambda place: place.start)]) > 1


def _columns(rows: list[Row]) -> list[Column]:
    """The fullest rows give them. Other texts widen or add one, unless they lie across several."""
    columns: list[Column] = []
    for row in sorted(rows, key=len, reverse=True):
        for span in map(_span, row if len(row) > 1 else ()):
            touched = [column for column in columns if _overlap(span, column) > 0]
            if len(touched) < 2:
                lefts, rights = zip(span, *touched, strict=True)
                columns = [c for c in columns if c not in touched] + [(min(lefts), max(rights))]
    columns.sort()
    # A name in the middle of its column may miss values that keep to one side.
    for left, right in list(pairwise(columns)):
        if left in columns and _is_name_beside_its_values(rows, left, right):
            at = columns.index(left)
            columns[at : at + 2] = [(left[0], right[1])]
    return columns


def _is_name_beside_its_values(rows: list[Row], left: Column, right: Column) -> bool:
    """No row has a text in each, and one of them has a single text, at the top."""
    users: tuple[set[int], set[int]] = set(), set()
    for number, row in enumerate(rows):
        for line in row:
            in_left, in_right = (_overlap(_span(line), column) > 0 for column in (left, right))
            if in_left != in_right:
                users[in_right].add(number)
    return not users[0] & users[1] and any(held in ({0}, {1}) for held in users)


def _by_columns(line: Line, columns: list[Column]) -> list[Line]:
    """Two cells that stand close together were taken for one text."""
    places = [_places(part, columns) for part in line.parts]
    are_apart = all(left.stop <= right.start for left, right in pairwise(places))
    return line.parts if line.parts and are_apart else [line]


def _wrapped(rows: list[Row], places: list[list[range]]) -> set[int]:
    """Where several cells of a row wrap, their other lines look like a row without its first."""
    gaps = [below[0].baseline - above[0].baseline for above, below in pairwise(rows)]
    between_rows = sorted(gaps)[len(gaps) * 3 // 4]
    return {
        n
        for n, row in enumerate(places)
        if n and row[0].start > 0 and min(gaps[n - 1 : n + 1]) < 0.85 * between_rows
    }


def _places(line: Line, columns: list[Column]) -> range:
    overlaps = [_overlap(_span(line), column) for column in columns]
    touched = [n for n, overlap in enumerate(overlaps) if overlap > 0] or [
        overlaps.index(max(overlaps))
    ]
    return range(touched[0], touched[-1] + 1)


def _without_overlaps(held: dict[range, list[Line]]) -> dict[range, list[Line]]:
    cells: dict[range, list[Line]] = {}
    for place in sorted(held, key=lambda place: place.start):
        lines, last = held[place], next(reversed(cells), None)
        if last is not None and place.start < last.stop:
            lines, place = cells.pop(last) + lines, range(last.start, max(last.stop, place.stop))
        cells[place] = lines
    return cells


def _owners(rows: list[Row], full: list[int], wrapped: set[int]) -> Iterator[int]:
    """The row that each one is a part of: a wrapped cell's lines lie closer than rows do."""
    heights = [row[0].baseline for row in rows]
    gaps = sorted(heights[below] - heights[above] for above, below in pairwise(full))
    usual, owner = gaps[len(gaps) // 4] if gaps else math.inf, 0
    for number, height in enumerate(heights):
        nearest, size = (
            min(full, key=lambda other: abs(heights[other] - height)),
            rows[number][0].size,
        )
        if abs(heights[nearest] - height) < min(_HALF_A_LINE * size, 0.6 * usual):
            owner = nearest  # itself; or the other cells stand in the middle of its height
        elif not number or height - heights[number - 1] > min(0.75 * usual, _LINE_SPACING * size):
            is_its_top = number in wrapped and 0 < heights[nearest] - height < _LINE_SPACING * size
            owner = nearest if is_its_top else number
        yield owner


def _is_prose(rows: list[Row], columns: list[Column]) -> bool:
    """A list whose marks stand apart, or columns of text."""
    if len(columns) == 2 and 2 * sum(bool(_MARKER.fullmatch(row[0].text)) for row in rows) > len(
        rows
    ):
        return True
    shortest = (min((line.right - line.left) / (line.size or 1) for line in row) for row in rows)
    return statistics.median(shortest) > _SHORT


def _span(line: Line) -> Column:
    """A little narrower than the line, so that neighbours do not touch."""
    slack = min(0.25 * line.size, (line.right - line.left) / 4)
    return line.left + slack, line.right - slack


def _overlap(one: Column, other: Column) -> float:
    """Negative for a gap."""
    return min(one[1], other[1]) - max(one[0], other[0])
