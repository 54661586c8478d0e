"""Reads the small typed JSON files that this package wrote."""

import json
from pathlib import Path
from typing import TypeVar

import msgspec

from dureader.errors import DuReaderError

T = TypeVar("T")


def read_json(path: Path, kind: type[T]) -> T:
    try:
        # Decoded first, because an editor may have added a byte order mark.
        return msgspec.convert(json.loads(path.read_text("utf-8-sig")), kind)
    except FileNotFoundError:
        raise DuReaderError(f"{path}: no such file") from None
    except (msgspec.ValidationError, ValueError, RecursionError) as error:
        raise DuReaderError(f"{path} is damaged: {error}") from None
