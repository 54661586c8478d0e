"""Reads the small typed JSON files that this package wrote."""

import json
import math
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from dureader.errors import DuReaderError

T = TypeVar("T")

_UNUSED_DAYS = 30


def user_cache() -> Path:
    """What this package keeps for the user. All of it is safe to delete."""
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")) / "dureader"


def remove_unused(folder: Path, suffix: str) -> None:
    """Of a cache whose files are named by 24 digits of a hash, and are touched at each use."""
    for path in folder.glob("[0-9a-f]" * 24 + suffix):
        if time.time() - path.stat().st_mtime > _UNUSED_DAYS * 86_400:
            path.unlink()


def read_json(path: Path, kind: type[T], migrate: Callable[[Any], Any] | None = None) -> T:
    try:
        # Not msgspec's parser, which refuses the escapes of a file name that is not UTF-8.
        value = json.loads(path.read_bytes(), parse_float=_finite, parse_constant=_finite)
        return msgspec.convert(migrate(value) if migrate else value, kind)
    except FileNotFoundError:
        raise DuReaderError(f"{path}: no such file") from None
    except (msgspec.ValidationError, ValueError, RecursionError) as error:
        raise DuReaderError(f"{path} is damaged: {error}") from None


def _finite(number: str) -> float:
    if not math.isfinite(value := float(number)):
        raise ValueError(f"{number} is not a finite number")
    return value
