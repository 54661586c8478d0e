"""The order in which a person reads a page's lines."""

from collections import Counter

from dureader_ask.parsing.pdf.aligned import with_aligned_tables
from dureader_ask.parsing.pdf.lines import Line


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


def _one_column(lines: list[Line]) -> list[Line]:
    lines = with_aligned_tables(lines)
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
