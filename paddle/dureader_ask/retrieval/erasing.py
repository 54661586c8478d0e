"""Erases the words of deleted files from all of the user's cache."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from filelock import FileLock, Timeout

from dureader.files.stored import user_cache
from dureader_ask.parsing.kept import keep_only
from dureader_ask.retrieval.index import FAULTS, Index, is_damage


def erase_deleted(own_index: Path, own_digests: Iterable[str]) -> None:
    """From the other indexes. What OCR and LibreOffice made goes unless an index has its file."""
    digests, is_quiet = set(own_digests), True
    for path in (user_cache() / "indexes").glob("*.sqlite"):
        if path != own_index and re.fullmatch("[0-9a-f]{24}", path.stem):
            try:
                with FileLock(path.with_suffix(".lock"), timeout=0, mode=0o600):
                    digests |= _without_deleted(path)
            except (Timeout, OSError):  # another run is at work, perhaps on a scan
                is_quiet = False
    if is_quiet:
        keep_only(digests)


def _without_deleted(path: Path) -> set[str]:
    used = path.stat()
    try:
        with Index(path) as index:
            entries = index.entries()
            for name in [name for name in entries if not os.path.exists(name)]:
                index.remove(name)
                del entries[name]
            index.commit(is_last=True)
    except FAULTS as error:
        if not is_damage(error):
            raise OSError from error
        entries = {}
    if entries:
        os.utime(path, ns=(used.st_atime_ns, used.st_mtime_ns))  # this was no use of it
    else:
        path.unlink()
    return {entry.digest for entry in entries.values()}
