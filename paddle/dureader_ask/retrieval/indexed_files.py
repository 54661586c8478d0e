"""Keeps the index of some files in the user's cache, and up to date."""

import contextvars
import hashlib
import importlib.util
import logging
import os
import sqlite3
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path
from typing import TypeVar

from filelock import FileLock
from tqdm import tqdm

from dureader.errors import DuReaderError, Unreadable, UsageError
from dureader.files import progress
from dureader.files.parallel import hold_while_forking
from dureader.files.stored import remove_unused, user_cache
from dureader.files.streams import STDIN
from dureader_ask.parsing.folders import find_files, labels_of, read_bytes
from dureader_ask.parsing.formats import is_read, parse
from dureader_ask.parsing.office.converting import libreoffice
from dureader_ask.parsing.sections import Section, sections_of
from dureader_ask.retrieval.erasing import erase_deleted
from dureader_ask.retrieval.index import FAULTS, Entry, Index, is_damage

T = TypeVar("T")

log = logging.getLogger("dureader.ask")

_LAYOUT = 7  # raise it when parsing, sections or terms change, and indexes are built anew
_SETTLING_SECONDS = 2  # a file's times can be that coarse, so a newer one may change unseen
_COMMIT_SECONDS = 5
_RETRY_SECONDS = 60

under_way = ["loading"]  # how far the last update came; there is one at a time
_in_use = threading.RLock()
hold_while_forking(_in_use)


class IndexedFiles:
    def __init__(
        self,
        paths: Sequence[str],
        follow_links: bool = True,
        show_progress: bool = False,
        questions_file: str = "",
        short_names: bool = False,
    ) -> None:
        """The `questions_file` is not read, even in a named folder: it would answer itself.
        `short_names` tell nothing of where the named folders are."""
        for path in paths:
            if path != STDIN and not os.path.exists(path):
                raise DuReaderError(f"{path}: no such file or folder")
        self.paths, self.follow_links, self.show_progress = paths, follow_links, show_progress
        self.start = Path.cwd()  # the host may go elsewhere
        self.name_of = self.inside_its_folder if short_names else self.as_given
        self.labels = labels_of([Path(self._full(path)) for path in paths])
        self.questions_file = os.path.realpath(questions_file) if is_read(questions_file) else ""
        self.names: dict[str, str] = {}  # from a readable file's full path to its name as given
        self.skipped: dict[str, str] = {}  # from a full path to why it, or a part, is not read
        self.has_ocr = importlib.util.find_spec("rapidocr") is not None
        self.has_libreoffice = libreoffice() is not None
        self.warns = True  # of each file that is skipped, once
        self.retry_at: dict[tuple[str, str], float] = {}  # by a path and its stamp
        self.piped = {  # it can be read only once
            self._full(path): read_bytes(sys.stdin.fileno() if path == STDIN else path)
            for path in paths
            if path == STDIN or not (os.path.isfile(path) or os.path.isdir(path))
        }
        *self.outdated, self.database = self._places()

    def use(self, work: Callable[[Index], T]) -> T:
        """Runs it on the index of the files as they are now."""
        with _in_use:
            self.database.parent.mkdir(0o700, parents=True, exist_ok=True)
            with FileLock(self.database.with_suffix(".lock"), mode=0o600):
                try:
                    return self._rebuilding_if_damaged(work)
                except FAULTS as error:
                    raise DuReaderError(f"the index in the user's cache: {error}") from None

    def require_text(self) -> None:
        if not self.use(Index.size):
            raise DuReaderError(
                f"there is no text to read in {', '.join(self.paths) or 'no files'}"
            )

    def matching(self, patterns: Sequence[str]) -> list[str]:
        """The full paths of the files whose name, or an end or a folder of it, matches one."""

        def matches(name: str, pattern: str) -> bool:
            pattern = os.path.normpath(pattern)
            forms = pattern, os.path.join("*", pattern)
            return any(fnmatch(name, f) or fnmatch(name, os.path.join(f, "*")) for f in forms)

        found = [
            path
            for path, name in self.names.items()
            if any(matches(name, pattern) for pattern in patterns)
        ]
        if not found:
            raise UsageError(f"no file that is read matches {' or '.join(patterns)}")
        return found

    def as_given(self, path: str) -> str:
        """The name of a full path, as the user would write it."""
        if path == STDIN:
            return "standard input"
        if any(os.path.isabs(p) and path.startswith(os.path.normpath(p)) for p in self.paths):
            return path
        return os.path.relpath(path, self.start)

    def inside_its_folder(self, path: str) -> str:
        """The name of a full path, which tells nothing of where the named folder is."""
        named = next(place for place in (Path(path), *Path(path).parents) if place in self.labels)
        parts = (self.labels[named] / Path(path).relative_to(named)).parts or (named.name,)
        places = [Path(path), *Path(path).parents][: len(parts)]
        return "/".join(map(_readable_name, reversed(places)))

    def _rebuilding_if_damaged(self, work: Callable[[Index], T]) -> T:
        try:
            return self._attempt(work)
        except FAULTS as error:
            if not is_damage(error):
                raise
            log.warning("rebuilding the index, which is damaged (%s)", error)
        self.database.unlink()
        return self._attempt(work)

    def _attempt(self, work: Callable[[Index], T]) -> T:
        with Index(self.database) as index:
            context = contextvars.copy_context()
            context.run(progress.is_wanted.set, self.show_progress)  # for the bar of OCR
            context.run(self._update, index)
            while self.outdated:
                for suffix in (".sqlite", ".sqlite-journal", ".lock"):
                    self.outdated[-1].with_suffix(suffix).unlink(missing_ok=True)
                self.outdated.pop()
            return work(index)

    def _full(self, path: str) -> str:
        return path if path == STDIN else os.path.normpath(self.start / path)

    def _places(self) -> list[Path]:
        """Of the index in each layout so far."""
        settings = self.follow_links, self.questions_file, sorted(map(self._full, self.paths))
        keys = (repr((layout, *settings)).encode() for layout in range(1, _LAYOUT + 1))
        folder = user_cache() / "indexes"
        with suppress(OSError):
            folder.mkdir(0o700, parents=True, exist_ok=True)
            remove_unused(folder, ".sqlite")
        if self.piped or not os.access(folder, os.W_OK):
            self._scratch = tempfile.TemporaryDirectory()  # it goes when this object does
            folder = Path(self._scratch.name)
        return [folder / f"{hashlib.sha256(key).hexdigest()[:24]}.sqlite" for key in keys]

    def _update(self, index: Index) -> None:
        causes = find_files(list(map(self._full, self.paths)), self.follow_links)
        for path in causes if self.questions_file else ():
            if os.path.realpath(path) == self.questions_file:
                causes[path] = "it holds the questions"
        found = [path for path, cause in causes.items() if not cause]
        entries, committed = index.entries(), time.monotonic()
        before = {entry.digest for entry in entries.values()}
        for gone in entries.keys() - set(found):
            index.remove(gone)
        stale = [path for path in found if self._is_stale(path, entries.get(path))]
        with progress.bar_if(self.show_progress, "indexing", None, unit="sections") as bar:
            for number, path in enumerate(stale, 1):
                under_way[0] = f"indexing file {number} of {len(stale)}"
                bar.set_postfix_str(f"file {number} of {len(stale)}", refresh=False)
                entries[path] = self._read(index, path, entries.get(path), bar)
                index.record(path, entries[path])
                if time.monotonic() > committed + _COMMIT_SECONDS:
                    index.commit()
                    committed = time.monotonic()
        index.commit(is_last=True)
        now = {entries[path].digest for path in found}
        if self.outdated or before - now:  # the first use, or a change
            erase_deleted(self.database, now)
        skipped = {
            path: note for path, cause in causes.items() if (note := cause or entries[path].note)
        }
        for path, note in sorted(skipped.items() - self.skipped.items()) if self.warns else ():
            log.warning("skipped %s: %s", self.as_given(path), note)
        self.skipped = skipped
        self.names = {p: self.names.get(p) or self.name_of(p) for p in found if entries[p].sections}

    def _is_stale(self, path: str, entry: Entry | None) -> bool:
        stamp = self._stamp(path)
        return not entry or (
            entry.stamp != stamp and time.monotonic() >= self.retry_at.get((path, stamp), 0)
        )

    def _stamp(self, path: str) -> str:
        if path in self.piped:
            return "piped"
        try:
            status = os.stat(path)
        except OSError:
            return "gone"
        times = status.st_mtime_ns, status.st_ctime_ns
        return f"{status.st_ino} {status.st_size} {times} {self.has_ocr} {self.has_libreoffice}"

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
            if known and known.digest == digest and not (self.has_ocr and "`ocr`" in known.note):
                return known._replace(stamp=stamp)
            index.remove(path)
            count = index.add(path, _counted(sections_of(parse(path, data, notes)), bar))
            return Entry(
                stamp, digest, count, "; ".join(dict.fromkeys(notes)) or ("" if count else "empty")
            )
        except sqlite3.Error:
            raise
        except Exception as error:  # no file stops the others
            index.remove(path)
            if isinstance(error, Unreadable):
                return Entry(stamp, "", 0, str(error))
            # A library that runs out of memory may report damage, so the next command tries again.
            if not isinstance(error, OSError | MemoryError):
                self.retry_at[path, stamp] = time.monotonic() + _RETRY_SECONDS
            cause = "there was too little memory" if isinstance(error, MemoryError) else error
            if not isinstance(error, OSError | MemoryError | DuReaderError):
                cause = f"indexing it failed ({type(error).__name__})"
            return Entry("", "", 0, str(getattr(error, "strerror", cause)))


def _readable_name(path: Path) -> str:
    """A ZIP file from Windows leaves names in GBK. No two files of a folder get the same."""
    name = os.fsencode(path.name)
    with suppress(UnicodeError):
        return name.decode()
    with suppress(UnicodeError):
        if not os.path.lexists(path.with_name(name.decode("gb18030"))):
            return name.decode("gb18030")
    return name.decode(errors="backslashreplace")


def _counted(sections: Iterator[Section], bar: tqdm) -> Iterator[Section]:
    for section in sections:
        yield section
        bar.update()
