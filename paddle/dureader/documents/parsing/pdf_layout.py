"""From a page's characters to lines, in the order in which a person reads them."""

import re
import statistics
from collections import Counter
from dataclasses import dataclass, field

from dureader.documents.parsing.forms import WIDE
from dureader.documents.parsing.grid import Grid
from dureader.documents.parsing.pdf_pages import Character

_STRAY_SPACE = re.compile(f"(?<=[{WIDE}]) (?=[{WIDE}0-9])|(?<=[0-9%]) (?=[{WIDE}])")


@dataclass
class Line:
    """A run of characters without a wide gap; or a whole table."""

    text: str
    left: float
    right: float
    baseline: float
    size: float
    page: int = 0
    is_full: bool = False  # it reaches the right edge of its column
    grid: Grid = field(default_factory=list)
    edges: list[float] = field(default_factory=list)  # of a table's columns


def lines_of(characters: list[Character]) -> list[Line]:
    """Characters are taken in the file's order, which within a line is that of reading."""
    runs: list[list[Character]] = []
    last: Character | None = None  # that is no space
    for character in characters:
        if character.text.isspace():
            if runs:
                runs[-1].append(character)
            continue
        size = max(character.size, last.size) if last else 0
        is_level = last and abs(character.baseline - last.baseline) < 0.6 * size
        if not (last and is_level and -size < character.left - last.right < 1.2 * size):
            runs.append([])
        runs[-1].append(character)
        last = character
    return list(map(_line, runs))


def in_reading_order(lines: list[Line]) -> list[Line]:
    """Lines that cross the gutter divide the page into bands. Each band's columns come in turn."""
    if (gutter := _gutter(lines)) is None:
        return _one_column(lines)
    ordered: list[Line] = []
    above: list[Line] = []  # what is not in columns
    for band in _bands(lines, gutter):
        left = [line for line in band if line.right <= gutter]
        right = [line for line in band if line.left >= gutter]
        if _are_columns(left, right):
            ordered += _one_column(above) + in_reading_order(left) + in_reading_order(right)
            above = []
        else:
            above += band
    return ordered + _one_column(above)


def level_lines(lines: list[Line]) -> list[Line]:
    """From the top down. Those at one height become one."""
    rows: list[list[Line]] = []
    for line in sorted(lines, key=lambda line: line.baseline):
        first = rows[-1][0] if rows else line
        is_level = line.baseline - first.baseline < 0.5 * max(line.size, first.size)
        if rows and is_level and not (line.grid or first.grid):
            rows[-1].append(line)
        else:
            rows.append([line])
    return [_merged(sorted(row, key=lambda line: line.left)) for row in rows]


def _line(run: list[Character]) -> Line:
    written = [character for character in run if not character.text.isspace()]
    size = Counter(round(character.size, 1) for character in written).most_common(1)[0][0]
    baseline = statistics.median_high(character.baseline for character in written)
    text, before = "", written[0]
    for character in run:
        if not character.text.isspace():
            is_raised = (
                character.size < 0.85 * before.size
                and before.baseline - character.baseline > 0.15 * before.size
            )
            if is_raised and re.match(r"[-−\w]", character.text):
                text = text.rstrip() + "^"
            elif (
                character.left - before.right > 0.2 * size
                and (before.text + character.text).isascii()
            ):
                text += " "
            before = character
        text += character.text
    text = (
        _STRAY_SPACE.sub("", " ".join(text.split()))
        if not re.match(r"第.{1,8}[章节条] ", text)
        else _with_its_number_apart(text)
    )
    return Line(text, written[0].left, written[-1].right, baseline, size)


def _with_its_number_apart(text: str) -> str:
    number, *words = text.split()
    return f"{number} {_STRAY_SPACE.sub('', ' '.join(words))}".strip()


def _merged(row: list[Line]) -> Line:
    merged = row[0]
    for line in row[1:]:
        gap = " " if line.left - merged.right > 0.3 * line.size else ""
        size = max(merged, line, key=lambda part: len(part.text)).size
        merged = Line(
            merged.text + gap + line.text, merged.left, line.right, merged.baseline, size, line.page
        )
    return merged


def _one_column(lines: list[Line]) -> list[Line]:
    lines = level_lines(lines)
    rights = sorted(line.right for line in lines)
    for line in lines:
        edge = rights[int(0.95 * len(rights))]  # a few may stand out into the margin
        slack = max(2.5 * line.size, 0.15 * (edge - line.left) * line.text.isascii())
        line.is_full = line.right >= edge - slack and line.right - line.left > 8 * line.size
    return lines


def _gutter(lines: list[Line]) -> float | None:
    """Just left of where many lines start, in the middle of the page, and where few cross."""
    if len(lines) < 4:
        return None
    left, right = min(line.left for line in lines), max(line.right for line in lines)
    starts = Counter(
        round(line.left) - 2
        for line in lines
        if 0.25 < (line.left - left) / (right - left or 1) < 0.75
    )
    # A line's first character may stand out a little, so the gutter may be further left.
    places = {
        x - shift: count for x, count in starts.most_common(6) for shift in (0, 4, 8) if count > 1
    }
    return min(
        places,
        key=lambda x: sum(line.left < x < line.right for line in lines) - places[x],
        default=None,
    )


def _bands(lines: list[Line], gutter: float) -> list[list[Line]]:
    bands: list[list[Line]] = [[]]
    for line in sorted(lines, key=lambda line: line.baseline):
        if line.left < gutter < line.right:
            bands += [[line], []]
        else:
            bands[-1].append(line)
    return bands


def _are_columns(left: list[Line], right: list[Line]) -> bool:
    """Prose fills its columns. The cells of a table without rules do not."""

    def long_lines(side: list[Line]) -> int:
        width = max(line.right for line in side) - min(line.left for line in side)
        return sum(line.right - line.left > max(0.75 * width, 9 * line.size) for line in side)

    if not left or not right:
        return False
    counts = long_lines(left), long_lines(right)
    return min(counts) >= 1 and sum(counts) >= max(3, 0.3 * (len(left) + len(right)))
