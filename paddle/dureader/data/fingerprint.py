"""Keys for caches: a digest of the input files' contents and of the settings."""

import hashlib
import os
from functools import cache
from typing import Any

import msgspec

from dureader.data.inputs import Inputs
from dureader.errors import UsageError


def digest(*values: Any) -> str:
    return hashlib.sha256(msgspec.json.encode(values)).hexdigest()[:24]


def fingerprint(inputs: Inputs, *settings: Any) -> str:
    files = [file_digest(path) for path in inputs.files()]
    return digest(files, inputs.encoding, inputs.skip_bad, settings)


def file_digest(path: str) -> str:
    if not os.path.isfile(path):
        raise UsageError(f"{path}: training reads its files more than once, so it cannot be a pipe")
    status = os.stat(path)
    return _contents(os.path.abspath(path), status.st_size, status.st_mtime_ns)


@cache
def _contents(path: str, size: int, changed: int) -> str:
    """The size and time are arguments so that a changed file is read again."""
    hashed = hashlib.sha256()
    with open(path, "rb") as file:
        while block := file.read(1 << 20):
            hashed.update(block)
    return hashed.hexdigest()
