"""Progress on standard error, with a rate and the time left."""

import logging
import sys
from collections.abc import Iterable, Iterator
from contextvars import ContextVar
from pathlib import Path
from typing import Any, TypeVar

from tqdm import tqdm

T = TypeVar("T")

is_wanted = ContextVar("is_wanted", default=False)  # also where this package's log is quiet
_SAMPLE_BYTES = 1 << 22


def progress_bar(
    title: str | None, total: int | None, initial: int = 0, unit: str = "questions"
) -> "tqdm[Any]":
    """Shown only where this package's log is."""
    wanted = title and (is_wanted.get() or logging.getLogger("dureader").isEnabledFor(logging.INFO))
    return bar_if(bool(wanted), title, total, initial, unit)


def bar_if(
    is_shown: bool, title: str | None, total: int | None, initial: int = 0, unit: str = "questions"
) -> "tqdm[Any]":
    """In a log file it is redrawn rarely."""
    interval = 0.2 if sys.stderr.isatty() else 15
    return tqdm(
        desc=title,
        total=total,
        initial=initial,
        unit=f" {unit}",
        disable=not is_shown,
        delay=2,
        mininterval=interval,
        maxinterval=60,
        leave=False,
    )


def progress(items: Iterable[T], title: str | None, total: int | None) -> Iterator[T]:
    with progress_bar(title, total) as bar:
        for item in items:
            yield item
            bar.update()


def estimate_records(files: list[str]) -> int | None:
    """From the lines at the start of each file: counting them all would read 8 GB twice."""
    total = 0.0
    for path in map(Path, files):
        if not path.is_file():
            return None
        with path.open("rb") as file:
            sample = file.read(_SAMPLE_BYTES)
        if b'"qas"' in sample:
            return None
        if not (records := sample.count(b"}\n") + sample.count(b"}\r\n")) or b"\0" in sample:
            return None
        total += records * path.stat().st_size / len(sample)
    return round(total)
