"""How much one file may hold. Each limit is checked before the work that it bounds."""

from dureader.errors import Unreadable

MOST_BYTES = 200_000_000  # also when unpacked
MOST_CELLS = 2_000_000
MOST_PAGES = 5000
MOST_PIXELS = 70_000_000  # of one picture; an A3 page at 600 dpi has fewer


def check_bytes(size: int, verb: str = "holds") -> None:
    if size > MOST_BYTES:
        raise Unreadable(f"it {verb} more than {MOST_BYTES // 10**6} MB; split it")


def check_cells(count: int) -> None:
    if count > MOST_CELLS:
        raise Unreadable(f"it has more than {MOST_CELLS:,} cells; split it")


def check_pages(count: int) -> None:
    if count > MOST_PAGES:
        raise Unreadable(f"it has more than {MOST_PAGES:,} pages; split it")


def check_pixels(count: float) -> None:
    if count > MOST_PIXELS:
        raise Unreadable(
            f"it has a picture of more than {MOST_PIXELS // 10**6} million pixels; shrink it"
        )
