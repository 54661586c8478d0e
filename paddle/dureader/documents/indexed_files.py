"""Keeps the index of some files in the user's cache, and up to date."""

import hashlib
import logging
import os
import sqlite3
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from filelock import FileLock
from tqdm import tqdm

from dureader.corpus.parallel import hold_while_forking
from dureader.corpus.stored import user_cache
from dureader.corpus.streams import STDIN
from dureader.documents.files import find_files, parse, read_bytes
from dureader.documents.index import DAMAGE, Entry, Index
from dureader.documents.sections import Section, sections_of
from dureader.errors import DuReaderError, MissingExtra

T = TypeVar("T")

log = logging.getLogger(__name__)

_LAYOUT = 2  # raise it when parsing, sections or terms change, and indexes are built anew
_SETTLING_SECONDS = 2  # a file's times can be that coarse, so a newer one may change unseen
_COMMIT_SECONDS = 5
_UNUSED_DAYS = 30

_in_use = threading.RLock()
hold_while_forking(_in_use)


class IndexedFiles:
    def __init__(self, paths: Sequence[str], follow_links: bool, show_progress: bool) -> None:
        for path in paths:
            if path != STDIN and not os.path.exists(path):
                raise DuReaderError(f"{path}: no such file or folder")
        self.paths, self.follow_links, self.show_progress = paths, follow_links, show_progress
        self.start = Path.cwd()  # the host may go elsewhere
        self.names: dict[str, str] = {}  # from a readable file's full path to its name as given
        self.skipped: list[str] = []
        self.piped = {  # it can be read only once
            self._full(path): read_bytes(sys.stdin.fileno() if path == STDIN else path)
            for path in paths
            if path == STDIN or not (os.path.isfile(path) or os.path.isdir(path))
        }
        self.database = self._place()

    def use(self, work: Callable[[Index], T]) -> T:
        """Runs it on the index of the files as they are now."""
        with _in_use:
            self.database.parent.mkdir(0o700, parents=True, exist_ok=True)
            with FileLock(self.database.with_suffix(".lock"), mode=0o600):
                try:
                    return self._attempt(work)
                except DAMAGE as error:
                    log.warning("rebuilding the index, which is damaged (%s)", error)
                self.database.unlink()
                try:
                    return self._attempt(work)
                except sqlite3.Error as error:
                    raise DuReaderError(f"{self.database}: {error}") from None

    def _attempt(self, work: Callable[[Index], T]) -> T:
        with Index(self.database) as index:
            self._update(index)
            return work(index)

    def _full(self, path: str) -> str:
        return path if path == STDIN else str(self.start / path)

    def _place(self) -> Path:
        key = repr((_LAYOUT, self.follow_links, sorted(map(self._full, self.paths))))
        folder = user_cache() / "indexes"
        with suppress(OSError):
            folder.mkdir(0o700, parents=True, exist_ok=True)
            _remove_unused(folder)
        if self.piped or not os.access(folder, os.W_OK):
            self._scratch = tempfile.TemporaryDirectory()  # it goes when this object does
            folder = Path(self._scratch.name)
        return folder / f"{hashlib.sha256(key.encode()).hexdigest()[:24]}.sqlite"

    def _update(self, index: Index) -> None:
        skipped: list[str] = []
        found = find_files(list(map(self._full, self.paths)), self.follow_links, skipped)
        entries, committed = index.entries(), time.monotonic()
        for gone in entries.keys() - set(found):
            index.remove(gone)
        stale = [p for p in found if p not in entries or entries[p].stamp != self._stamp(p)]
        with tqdm(
            desc="indexing", unit=" sections", delay=2, leave=False, disable=not self.show_progress
        ) as bar:
            for number, path in enumerate(stale, 1):
                bar.set_postfix_str(f"file {number} of {len(stale)}", refresh=False)
                entries[path] = self._read(index, path, entries.get(path), bar)
                index.record(path, entries[path])
                if time.monotonic() > committed + _COMMIT_SECONDS:
                    index.commit()
                    committed = time.monotonic()
        index.commit()
        skipped += [f"{path}: {entries[path].note}" for path in found if entries[path].note]
        skipped = list(map(self._as_given, skipped))
        for note in sorted(set(skipped) - set(self.skipped)):
            log.warning("skipped %s", note)
        self.skipped = skipped
        self.names = {path: self._as_given(path) for path in found if entries[path].sections}

    def _as_given(self, text: str) -> str:
        """Of a text that starts with a full path."""
        if text == STDIN or text.startswith(f"{STDIN}: "):
            return "standard input" + text[1:]
        if any(os.path.isabs(p) and text.startswith(os.path.normpath(p)) for p in self.paths):
            return text
        path, separator, note = text.partition(": ")
        return os.path.relpath(path, self.start) + separator + note

    def _stamp(self, path: str) -> str:
        if path in self.piped:
            return "piped"
        try:
            own = os.stat(path)
        except OSError:
            return "gone"
        return f"{own.st_ino} {own.st_size} {own.st_mtime_ns} {own.st_ctime_ns}"

    def _read(self, index: Index, path: str, known: Entry | None, bar: tqdm) -> Entry:
        stamp, notes = self._stamp(path), list[str]()
        try:
            if (
                path not in self.piped
                and abs(time.time() - os.stat(path).st_ctime) < _SETTLING_SECONDS
            ):
                stamp = ""
            data = self.piped[path] if path in self.piped else read_bytes(path)
            digest = hashlib.sha256(data).hexdigest()
            if known and known.digest == digest:
                return known._replace(stamp=stamp)
            index.remove(path)
            count = index.add(path, _counted(sections_of(parse(path, data, notes)), bar))
            return Entry(stamp, digest, count, "; ".join(notes) if count else "empty")
        except (OSError, DuReaderError) as error:
            index.remove(path)
            cause = error.strerror if isinstance(error, OSError) else error
            is_lasting = not isinstance(error, OSError | MissingExtra)
            return Entry(stamp if is_lasting else "", "", 0, str(cause))


def _counted(sections: Iterator[Section], bar: tqdm) -> Iterator[Section]:
    for section in sections:
        yield section
        bar.update()


def _remove_unused(folder: Path) -> None:
    """Each use touches its index."""
    for path in folder.glob(f"{'[0-9a-f]' * 24}.sqlite"):
        if time.time() - path.stat().st_mtime > _UNUSED_DAYS * 86_400:
            path.unlink()
