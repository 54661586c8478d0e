"""How much one file may hold. Each limit is checked before the work that it bounds."""

from dureader.errors import Unreadable

MOST_BYTES = 200_000_000  # also when unpacked
MOST_CELLS = 2_000_000
MOST_PAGES = 5000


def check_bytes(size: int, verb: str = "holds") -> None:
    if size > MOST_BYTES:
        raise Unreadable(f"it {verb} more than {MOST_BYTES // 10**6} MB; split it")


def check_cells(count: int) -> None:
    if count > MOST_CELLS:
        raise Unreadable(f"it has more than {MOST_CELLS:,} cells; split it")


def check_pages(count: int) -> None:
    if count > MOST_PAGES:
        raise Unreadable(f"it has more than {MOST_PAGES:,} pages; split it")
