"""From a page's characters to lines."""

import dataclasses
import re
import statistics
from collections import Counter
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from msgspec.structs import replace

from dureader_ask.parsing.blocks import Piece, cleaned, cut, text_of
from dureader_ask.parsing.forms import WIDE
from dureader_ask.parsing.grid import Grid, GridCell
from dureader_ask.parsing.plain import gap_between

_STRAY_SPACE = re.compile(f"(?<=[{WIDE}]) (?=[{WIDE}0-9])|(?<=[0-9%]) (?=[{WIDE}])")
_NARROW_GAP = 0.7  # in sizes of the text; the columns of a tight table are this far apart
_PADDING = 12.5  # points, of a cell's two sides
# A telephone number, a date or an amount.
_WHOLE_VALUE = re.compile(r"1[3-9]\d{9}|0\d{2,3}-\d{7,8}|\d{4}[-./]\d\d?[-./]\d\d?|-?[\d,]+\.\d\d")


class Character(NamedTuple):
    """Places are in points, and `baseline` grows down the page."""

    text: str
    left: float
    right: float
    baseline: float
    size: float


class Rule(NamedTuple):
    place: float  # a horizontal one's height, or a vertical one's distance from the left
    start: float
    end: float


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
    is_scanned: bool = False
    doubts: str = ""  # the characters that OCR was unsure of
    parts: list["Line"] = field(default_factory=list)  # if narrower gaps divide it

    def pieces(self, number: int) -> list[Piece]:
        pieces = cleaned(self.text, number, page=self.page)
        if not self.is_scanned:
            return pieces
        doubt = f"[{re.escape(self.doubts)}]" if self.doubts else "(?!)"
        runs = [run.span() for run in re.finditer(f"{doubt}+|(?:(?!{doubt}).)+", text_of(pieces))]
        return [
            replace(piece, is_scanned=True, is_doubtful=piece.text[0] in self.doubts)
            for run in cut(pieces, runs)
            for piece in run
        ]


def lines_of(characters: list[Character], page: int) -> list[Line]:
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
    return [_line(run, page) for run in runs]


def level_lines(lines: list[Line]) -> list[Line]:
    """From the top down. Those at one height become one."""
    return list(map(merged, rows_of(lines)))


def rows_of(lines: list[Line]) -> list[list[Line]]:
    rows: list[list[Line]] = []
    for line in sorted(lines, key=lambda line: line.baseline):
        first = rows[-1][0] if rows else line
        is_level = line.baseline - first.baseline < 0.5 * max(line.size, first.size)
        if rows and is_level and not (line.grid or first.grid):
            rows[-1].append(line)
        else:
            rows.append([line])
    return [sorted(row, key=lambda line: line.left) for row in rows]


def _line(run: list[Character], page: int) -> Line:
    written = [character for character in run if not character.text.isspace()]
    size = Counter(round(character.size, 1) for character in written).most_common(1)[0][0]
    baseline = statistics.median_high(character.baseline for character in written)
    text, before, cuts = "", written[0], [0]
    for number, character in enumerate(run):
        if not character.text.isspace():
            cuts += [number] if character.left - before.right > _NARROW_GAP * size else []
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
    parts = [_line(run[a:b], page) for a, b in pairwise([*cuts, len(run)])] if cuts[1:] else []
    return Line(tidy(text), written[0].left, written[-1].right, baseline, size, page, parts=parts)


def tidy(text: str) -> str:
    """Without the spaces that a page's layout leaves, except the one after 第三条."""
    words = text.split()
    number = f"{words.pop(0)} " if re.match(r"第.{1,8}[章节条] ", text) else ""
    return (number + _STRAY_SPACE.sub("", " ".join(words))).strip()


def merged(row: list[Line]) -> Line:
    whole = row[0]
    for line in row[1:]:
        gap = " " if line.left - whole.right > 0.3 * line.size or line.is_scanned else ""
        size = max(whole, line, key=lambda part: len(part.text)).size
        text, doubts = whole.text + gap + line.text, whole.doubts + line.doubts
        whole = dataclasses.replace(whole, text=text, right=line.right, size=size, doubts=doubts)
    return whole


def cell_of(lines: list[Line], width: float) -> GridCell:
    """`width` is the room that the cell has."""
    pieces: list[Piece] = []
    lines = level_lines(lines)
    for number, line in enumerate(lines):
        if number and not _is_one_number(lines[number - 1], line.text, width):
            pieces += gap_between(lines[number - 1].text, line.text)
        pieces += line.pieces(number)
    return GridCell(pieces)


def _is_one_number(line: Line, after: str, width: float) -> bool:
    """A narrow column breaks a number anywhere. Its commas show that the parts are one, or else
    that the line is full, and its parts are not whole values of one kind."""
    if re.fullmatch(r"-?\d{1,3}(?:,\d{3})+(?:\.\d{1,2})?", line.text + after):
        return not re.fullmatch(r".*\.\d\d", line.text)
    is_full = width - (line.right - line.left) < 0.6 * line.size + _PADDING
    are_whole = _WHOLE_VALUE.fullmatch(line.text) and _WHOLE_VALUE.fullmatch(after)
    end = re.search(r"[A-Za-z\d.,-]{5,}$", line.text)
    is_broken = end and re.search(r"\d", end[0]) and re.match(r"[.,-]?[A-Z]*\d", after)
    return is_full and bool(is_broken and not are_whole)
