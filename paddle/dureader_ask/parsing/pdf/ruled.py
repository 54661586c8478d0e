"""Finds ruled tables on a page. Where the rule between two places is missing, they are one cell."""

import bisect
import itertools
import math
import re
from collections import defaultdict
from dataclasses import replace
from typing import TypeVar

from dureader_ask.parsing.blocks import Piece
from dureader_ask.parsing.grid import Grid, GridCell
from dureader_ask.parsing.headers import is_name
from dureader_ask.parsing.pdf.lines import Character, Line, Rule, cell_of, lines_of, rows_of

_NEAR = 3.0  # points
_NUMBER = re.compile(r"[-¥￥]?\d[\d,.]{2,}%?")
_MOST_RULES = 600  # of one direction; a page with more is a drawing

Place = tuple[int, int]  # a row and a column


Item = TypeVar("Item", Character, Line)  # OCR gives whole lines


def tables_and_rest(
    items: list[Item], horizontal: list[Rule], vertical: list[Rule], page: int
) -> tuple[list[Line], list[Item]]:
    """The tables, and the items that are in none."""
    horizontal, vertical = _joined(horizontal), _joined(vertical)
    tables, rest = [], items
    if max(len(horizontal), len(vertical)) > _MOST_RULES:
        return [], rest
    for across, down in _frames(horizontal, vertical):
        # Many tables leave their outer sides open.
        xs = _edges(
            [rule.place for rule in down]
            + [min(r.start for r in across), max(r.end for r in across)]
        )
        ys = _edges(
            [rule.place for rule in across] + [min(r.start for r in down), max(r.end for r in down)]
        )
        owners = _owners(xs, ys, across, down)
        held: dict[Place, list[Item]] = defaultdict(list)
        outside: list[Item] = []
        for character in rest:
            row = bisect.bisect(ys, character.baseline - 0.3 * character.size) - 1
            column = bisect.bisect(xs, (character.left + character.right) / 2) - 1
            (held[owners[row, column]] if (row, column) in owners else outside).append(character)
        lines = {place: _lines(own, xs, page) for place, own in held.items()}
        form = _boxed_form(lines)
        grid = form or _grid(owners, lines, xs)
        is_a_frame = not any(len(set(row.values())) > 1 for row in grid)
        if form or not (is_a_frame or _lacks_rules(lines)):
            tables.append(Line("", xs[0], xs[-1], ys[0], 0, page, grid=grid, edges=xs))
            rest = outside
    return tables, rest


def _lines(items: list[Item], xs: list[float], page: int) -> list[Line]:
    if isinstance(items[0], Character):
        return lines_of(items, page)
    # OCR may read two cells as one text. A cell that is merged has no rule, but is rare in data.
    return [
        replace(line, doubts=line.text)
        if re.search(r"\d", line.text)
        and any(line.left + line.size < x < line.right - line.size for x in xs)
        else line
        for line in items
    ]


def _boxed_form(cells: dict[Place, list[Line]]) -> Grid:
    """Each box has its label on top, and its value below. They become lines of `label：value`."""
    boxes = [rows_of(lines) for _, lines in sorted(cells.items()) if lines]
    if len(boxes) < 4 or sum(len(rows) > 1 for rows in boxes) < 0.75 * len(boxes):
        return []
    labels = [cell_of(rows[0], math.inf) for rows in boxes]
    if any(len(label.text) > 12 or re.search(r"\d", label.text) for label in labels):
        return []
    values = [cell_of([line for row in rows[1:] for line in row], math.inf) for rows in boxes]
    if sum(map(is_name, labels)) - sum(map(is_name, values)) < len(boxes) / 3:
        return []
    return [
        {
            0: GridCell(
                [
                    *label.pieces,
                    Piece("" if label.text.endswith(("：", ":")) else "："),
                    *value.pieces,
                ]
            )
        }
        for label, value in zip(labels, values, strict=True)
    ]


def _lacks_rules(cells: dict[Place, list[Line]]) -> bool:
    """Where a scan's faint rules are lost, a cell holds numbers beside or under each other."""
    numbers = [
        [line for line in lines if line.is_scanned and _NUMBER.fullmatch(line.text)]
        for lines in cells.values()
    ]
    beside = any(
        len(row) > 1 and own
        for own, lines in zip(numbers, cells.values(), strict=True)
        for row in rows_of(lines)
    )
    return beside or any(len(own) > 1 for own in numbers)


def _joined(rules: list[Rule]) -> list[Rule]:
    """Word draws each cell's sides by themselves."""
    places = _edges([rule.place for rule in rules])
    snapped = sorted(
        Rule(places[bisect.bisect(places, r.place) - 1], r.start, r.end) for r in rules
    )
    joined: list[Rule] = []
    for rule in snapped:
        if joined and joined[-1].place == rule.place and rule.start <= joined[-1].end + _NEAR:
            joined[-1] = joined[-1]._replace(end=max(rule.end, joined[-1].end))
        else:
            joined.append(rule)
    return joined


def _edges(places: list[float]) -> list[float]:
    edges: list[float] = []
    for place in sorted(places):
        edges += [place] if not edges or place > edges[-1] + _NEAR else []
    return edges


def _covers(rule: Rule, place: float) -> bool:
    return rule.start - _NEAR <= place <= rule.end + _NEAR


def _frames(horizontal: list[Rule], vertical: list[Rule]) -> list[tuple[list[Rule], list[Rule]]]:
    """The sets of rules that cross each other, the smallest first: it may lie in another's cell."""
    frames: list[tuple[set[Rule], list[Rule]]] = []
    for rule in vertical:
        across = {
            other
            for other in horizontal
            if _covers(other, rule.place) and _covers(rule, other.place)
        }
        touched = [frame for frame in frames if frame[0] & across]
        frames = [frame for frame in frames if frame not in touched]
        down = [rule, *(other for frame in touched for other in frame[1])]
        frames.append((across.union(*(frame[0] for frame in touched)), down))
    found = [(sorted(across), down) for across, down in frames if len(across) > 1]
    return sorted(found, key=lambda frame: frame[0][-1].place - frame[0][0].place)


def _owners(
    xs: list[float], ys: list[float], across: list[Rule], down: list[Rule]
) -> dict[Place, Place]:
    """For each place, the first place of its cell."""
    above = [[rule for rule in across if abs(rule.place - y) <= _NEAR] for y in ys]
    beside = [[rule for rule in down if abs(rule.place - x) <= _NEAR] for x in xs]
    owners: dict[Place, Place] = {}
    for row, column in itertools.product(range(len(ys) - 1), range(len(xs) - 1)):
        x, y = (xs[column] + xs[column + 1]) / 2, (ys[row] + ys[row + 1]) / 2
        if column and not any(rule.start <= y <= rule.end for rule in beside[column]):
            owners[row, column] = owners[row, column - 1]
        elif row and not any(rule.start <= x <= rule.end for rule in above[row]):
            owners[row, column] = owners[row - 1, column]
        else:
            owners[row, column] = row, column
    return owners


def _grid(owners: dict[Place, Place], held: dict[Place, list[Line]], xs: list[float]) -> Grid:
    rights = {owner: xs[column + 1] for (_, column), owner in owners.items()}
    cells = {place: cell_of(lines, rights[place] - xs[place[1]]) for place, lines in held.items()}
    grid: Grid = [{} for _ in range(max(owners, default=(-1, 0))[0] + 1)]
    for (row, column), owner in owners.items():
        if owner in cells and cells[owner].text:
            grid[row][column] = cells[owner]
    # A stray rule makes a row that only repeats the one above.
    return [
        row
        for above, row in itertools.pairwise([{}, *grid])
        if not set(row.values()) <= set(above.values())
    ]
