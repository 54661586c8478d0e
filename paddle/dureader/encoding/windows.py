"""Divides a passage among the windows that an encoder reads."""

from typing import NamedTuple


class Window(NamedTuple):
    """Reads a passage from `start` up to `stop`, and speaks for it from `low` up to `high`."""

    start: int
    stop: int
    low: int
    high: int


def windows(length: int, room: int) -> list[Window]:
    """Equal windows that overlap by a quarter of `room`. Each token belongs to exactly one."""
    if length <= room:
        return [Window(0, length, 0, length)]
    overlap = room // 4
    count = -((overlap - length) // (room - overlap))
    starts = [n * (length - overlap) // count for n in range(count + 1)]
    bounds = [0, *(start + overlap // 2 for start in starts[1:-1]), length]
    return [Window(starts[n], starts[n + 1] + overlap, *bounds[n : n + 2]) for n in range(count)]
