"""What OCR found in a file, and what LibreOffice made of it. The user's cache keeps both."""

import hashlib
import re
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from dureader.files.stored import user_cache

_OURS = re.compile(r"([0-9a-f]{24})\.(?:jsonl|converted|work\w*)")


def kept_path(data: bytes, suffix: str) -> Path:
    return user_cache() / "scans" / f"{hashlib.sha256(data).hexdigest()[:24]}{suffix}"


def keep_only(digests: Iterable[str]) -> None:
    """By the files' SHA-256."""
    kept = {digest[:24] for digest in digests}
    with suppress(OSError):
        for path in (user_cache() / "scans").iterdir():
            if (ours := _OURS.fullmatch(path.name)) and path.is_dir():
                shutil.rmtree(path)  # of a conversion that was killed
            elif ours and ours[1] not in kept:
                path.unlink()
