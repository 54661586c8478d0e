"""Sections in SQLite's full-text index. Each file goes in whole or not at all."""

import hashlib
import json
import os
import re
import sqlite3
import zlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

from dureader_ask.parsing.sections import Section
from dureader_ask.retrieval.terms import terms_of

_SCHEMA = """
PRAGMA secure_delete = ON;
CREATE TABLE IF NOT EXISTS files (name BLOB PRIMARY KEY, stamp, digest, sections, note);
CREATE TABLE IF NOT EXISTS sections (id INTEGER PRIMARY KEY, file BLOB, section BLOB, gist BLOB);
CREATE TABLE IF NOT EXISTS vectors (model TEXT, gist BLOB, vector BLOB, PRIMARY KEY (model, gist));
CREATE INDEX IF NOT EXISTS by_file ON sections (file);
CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5 (
    terms, content='', tokenize="ascii tokenchars '+#'"
);
CREATE VIRTUAL TABLE IF NOT EXISTS vocabulary USING fts5vocab (words, 'row');
"""
_IN_FILES = (
    "SELECT id FROM sections WHERE file IN "
    "(SELECT name FROM files WHERE hex(name) IN (SELECT value FROM json_each(:files)))"
)
_VERSION = "SELECT name, digest, (SELECT min(id) FROM sections WHERE file = name) FROM files"
FAULTS = (sqlite3.Error, zlib.error, msgspec.DecodeError, UnicodeError)
_OF_THE_MACHINE = re.compile("disk is full|disk I/O|unable to open|readonly|locked|out of memory")


def is_damage(error: Exception) -> bool:
    """Whether one of the `FAULTS` lies in the index itself. Python 3.10 gives no error codes."""
    return not _OF_THE_MACHINE.search(str(error))


class Entry(NamedTuple):
    """What is known of a file."""

    stamp: str  # of its size and times; empty where they cannot be trusted
    digest: str
    sections: int
    note: str  # on what could not be read


class Index:
    """Use it as a context manager, in one thread. Changes last from `commit` on."""

    def __init__(self, path: Path) -> None:
        path.touch(0o600)  # SQLite gives its journal the same mode
        self.database = sqlite3.connect(path)

    def __enter__(self) -> "Index":
        self.database.executescript(_SCHEMA)
        return self

    def __exit__(self, *_: object) -> None:
        self.database.close()

    def commit(self, is_last: bool = False) -> None:
        """The full-text index only marks what is deleted, until its parts are merged. A vector
        stays until the last commit, since a changed file may have its section still."""
        if is_last and self.database.execute("PRAGMA user_version").fetchone()[0]:
            self.database.execute("INSERT INTO words (words) VALUES ('optimize')")
            self.database.execute(
                "DELETE FROM vectors WHERE gist NOT IN (SELECT gist FROM sections)"
            )
            self.database.execute("PRAGMA user_version = 0")
        self.database.commit()

    def entries(self) -> dict[str, Entry]:
        rows = self.database.execute("SELECT * FROM files")
        return {os.fsdecode(name): Entry(*fields) for name, *fields in rows}

    def record(self, name: str, entry: Entry) -> None:
        self.database.execute("REPLACE INTO files VALUES (?,?,?,?,?)", (os.fsencode(name), *entry))

    def add(self, name: str, sections: Iterable[Section]) -> int:
        count = 0
        for section in sections:
            stored = zlib.compress(msgspec.msgpack.encode(section), 1)  # it has a checksum too
            terms = _searchable(name, section)  # first: `remove` could not undo half a section
            gist = hashlib.sha256(meaning_of(name, section).encode()).digest()[:16]
            added = self.database.execute(
                "INSERT INTO sections VALUES (NULL,?,?,?)", (os.fsencode(name), stored, gist)
            )
            self.database.execute(
                "INSERT INTO words (rowid, terms) VALUES (?,?)",
                (added.lastrowid, terms),
            )
            count += 1
        return count

    def remove(self, name: str) -> None:
        key = (os.fsencode(name),)
        rows = self.database.execute("SELECT id, section FROM sections WHERE file = ?", key)
        for number, stored in rows:  # a table that keeps no text must be told what to forget
            self.database.execute(
                "INSERT INTO words (words, rowid, terms) VALUES ('delete',?,?)",
                (number, _searchable(name, _section(stored))),
            )
        if self.database.execute("DELETE FROM sections WHERE file = ?", key).rowcount:
            self.database.execute("PRAGMA user_version = 1")  # there is something to erase
        self.database.execute("DELETE FROM files WHERE name = ?", key)

    def size(self) -> int:
        return int(self.database.execute("SELECT total(sections) FROM files").fetchone()[0])

    def holders(self, term: str) -> int:
        """The number of sections that have it."""
        row = self.database.execute("SELECT doc FROM vocabulary WHERE term = ?", (term,)).fetchone()
        return row[0] if row else 0

    def sections(self, name: str) -> Iterator[Section]:
        query = "SELECT section FROM sections WHERE file = ? ORDER BY id"
        return (_section(stored) for [stored] in self.database.execute(query, (os.fsencode(name),)))

    def search(self, terms: Sequence[str], count: int, files: Sequence[str] | None) -> list[int]:
        """The numbers of the best sections, by SQLite's own ranking. None means all files."""
        among = "" if files is None else f"AND +rowid IN ({_IN_FILES})"
        rows = self.database.execute(
            f"SELECT rowid FROM words WHERE words MATCH :terms {among} "
            "ORDER BY bm25(words) LIMIT :count",
            {
                "terms": " OR ".join(f'"{term}"' for term in terms),
                "files": _listed(files or []),
                "count": count,
            },
        )
        return [number for [number] in rows]

    def numbers_in(self, files: Sequence[str]) -> list[int]:
        return [number for [number] in self.database.execute(_IN_FILES, {"files": _listed(files)})]

    def by_numbers(self, numbers: Iterable[int]) -> dict[int, tuple[str, Section]]:
        """Each with its file's name."""
        query = (
            "SELECT id, file, section FROM sections WHERE id IN (SELECT value FROM json_each(?))"
        )
        rows = self.database.execute(query, (json.dumps(list(numbers)),))
        return {number: (os.fsdecode(name), _section(stored)) for number, name, stored in rows}

    def version(self) -> int:
        """It changes with any file."""
        return hash(tuple(self.database.execute(_VERSION)))

    def without_vectors(self, model: str) -> list[int]:
        encoded = "SELECT gist FROM vectors WHERE model = ?"
        query = f"SELECT min(id) FROM sections WHERE gist NOT IN ({encoded}) GROUP BY gist"
        return [number for [number] in self.database.execute(query, (model,))]

    def add_vectors(self, model: str, vectors: dict[int, bytes]) -> None:
        query = "REPLACE INTO vectors SELECT ?, gist, ? FROM sections WHERE id = ?"
        self.database.executemany(query, ((model, vector, n) for n, vector in vectors.items()))
        self.database.commit()

    def vectors(self, model: str) -> Iterator[tuple[int, bytes]]:
        both = "sections CROSS JOIN vectors USING (gist)"
        query = f"SELECT id, vector FROM {both} WHERE model = ? ORDER BY id"
        return self.database.execute(query, (model,))


def context_of(name: str, section: Section) -> str:
    """What a section is about, beyond its own text: the file's name and folder too."""
    place = os.fsencode(" ".join(Path(name).with_suffix("").parts[-2:])).decode(errors="replace")
    return " ".join([place, section.opening, *section.headings, section.lead])


def meaning_of(name: str, section: Section) -> str:
    """What a section's vector is made from."""
    above = " ".join([*section.headings, section.lead]).strip()
    return f"{above or os.fsencode(Path(name).stem).decode(errors='replace')} {section.text}"


def _searchable(name: str, section: Section) -> str:
    return " ".join(terms_of(f"{context_of(name, section)} {section.text}"))


def _listed(files: Sequence[str]) -> str:
    return json.dumps([os.fsencode(name).hex().upper() for name in files])


def _section(stored: bytes) -> Section:
    return msgspec.msgpack.decode(zlib.decompress(stored), type=Section)
