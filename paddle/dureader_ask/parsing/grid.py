"""A table of any format, as a person sees it: a grid, before anything is known of its header."""

from bisect import bisect
from collections.abc import Iterable

from msgspec.structs import replace

from dureader_ask.parsing.blocks import Piece, stripped, text_of
from dureader_ask.parsing.limits import check_cells


class GridCell:
    """A merged cell is the same object in each place that it covers."""

    __slots__ = ("is_bold", "is_marked", "pieces", "text")

    def __init__(self, pieces: list[Piece], is_marked: bool = False, is_bold: bool = False) -> None:
        self.pieces = stripped(pieces)
        self.text = text_of(self.pieces)
        self.is_marked = is_marked  # as a header, by the file itself
        self.is_bold = is_bold

    def in_doubt(self) -> "GridCell":
        """The same, for a place where it is unclear which column it belongs to."""
        return GridCell([replace(piece, is_doubtful=True) for piece in self.pieces])


Row = dict[int, GridCell]  # by column, and without the empty ones
Grid = list[Row]


def distinct(row: Row) -> list[GridCell]:
    """From left to right, a merged cell once."""
    return list(dict.fromkeys(row[column] for column in sorted(row)))


def row_of(cells: Iterable[GridCell]) -> Row:
    return {column: cell for column, cell in enumerate(cells) if cell.text}


def without_columns(grid: Grid, hidden: Iterable[int]) -> Grid:
    """They leave no gap, which would part the table."""
    gone = set(hidden)
    order = sorted(gone)
    return [
        {c - bisect(order, c): cell for c, cell in row.items() if c not in gone} for row in grid
    ]


def laid_out(rows: list[list[tuple[GridCell, int, int]]]) -> Grid:
    """Each cell comes with the rows and columns that it covers, and takes the next free place."""
    grid: Grid = [{} for _ in rows]
    places = 0
    for number, cells in enumerate(rows):
        column = 0
        for cell, height, width in cells:
            while column in grid[number]:
                column += 1
            covered = grid[number : number + height]
            check_cells(places := places + len(covered) * width)
            for row in covered:
                row.update(dict.fromkeys(range(column, column + width), cell))
    return [{column: cell for column, cell in row.items() if cell.text} for row in grid]
