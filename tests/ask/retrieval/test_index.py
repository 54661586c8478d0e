"""The index lasts, and is never stale."""

import os
import sqlite3
import subprocess
import sys
import time
from pathlib import Path

import pytest

from dureader import Collection, DuReaderError
from dureader.files.stored import user_cache
from dureader_ask.parsing import formats
from dureader_ask.retrieval import indexed_files
from helpers import ENVIRONMENT

QUESTION = "大桥全长多少米？"


@pytest.fixture(autouse=True)
def folder():
    Path("d").mkdir()
    Path("d/a.txt").write_text("大桥全长1260米。", "utf-8")


def database():
    [path] = user_cache().glob("indexes/*.sqlite")
    return path


def test_changed_added_and_removed_files_are_noticed(monkeypatch):
    collection, before = Collection("d"), os.stat("d/a.txt")
    Path("d/a.txt").write_text("大桥全长1999米。", "utf-8")
    os.utime("d/a.txt", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert collection.ask(QUESTION).guess.text == "1999米"
    Path("d/a.txt").rename("d/b.txt")
    monkeypatch.chdir("d")
    assert collection.ask(QUESTION).file == "d/b.txt"
    Path("b.txt").unlink()
    assert collection.ask(QUESTION, min_confidence=0).text == ""


def test_a_later_command_parses_nothing_and_only_the_user_can_read_it(monkeypatch):
    Collection("d")
    monkeypatch.setattr(indexed_files, "parse", None)
    assert Collection(Path("d").absolute()).ask(QUESTION).file == str(Path("d/a.txt").absolute())
    assert not (database().stat().st_mode | database().parent.stat().st_mode) & 0o077


@pytest.mark.parametrize("kept", [0, 100, 9000])
@pytest.mark.parametrize("filler", [b"", b"\xff" * 50_000])
def test_a_damaged_index_is_rebuilt(kept, filler):
    collection = Collection("d")
    database().write_bytes(database().read_bytes()[:kept] + filler)
    assert collection.ask(QUESTION).guess.text == "1260米"


def test_a_kill_and_two_processes_at_once_lose_nothing():
    Path("d/long.txt").write_text("河边新修了步道和凉亭，晚饭以后有人散步。\n" * 20_000, "utf-8")
    program = (
        "from dureader_ask.retrieval.indexed_files import IndexedFiles\n"
        "print(IndexedFiles(['d'], True, False).use(lambda index: index.holders('凉亭')))"
    )

    def start():
        command = [sys.executable, "-c", program]
        return subprocess.Popen(command, stdout=subprocess.PIPE, env=os.environ | ENVIRONMENT)

    with start() as killed:
        while killed.poll() is None and not any(user_cache().glob("indexes/*-journal")):
            time.sleep(0.01)
        killed.kill()
    assert [own.communicate()[0] for own in (start(), start())] == [b"2000\n"] * 2


def test_it_works_without_a_cache_folder(monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(Path("d/a.txt").absolute()))
    assert Collection("d").ask(QUESTION).guess.text == "1260米"


def test_a_full_disk_is_named_and_the_index_stays(monkeypatch):
    collection, opened = Collection("d"), sqlite3.connect
    before = database().read_bytes()

    def on_a_full_disk(path):
        connection = opened(path)
        connection.execute("PRAGMA max_page_count = 1")  # it stays at the pages that there are
        return connection

    Path("d/b.txt").write_text("河边新修了步道和凉亭。\n" * 3000, "utf-8")
    monkeypatch.setattr(sqlite3, "connect", on_a_full_disk)
    with pytest.raises(DuReaderError, match="disk is full"):
        collection.search(QUESTION)
    assert database().read_bytes() == before


@pytest.mark.parametrize("failure", [MemoryError(), ValueError("a library could not allocate")])
def test_a_file_that_failed_for_lack_of_memory_is_read_again(monkeypatch, failure):
    def fail(_):
        raise failure

    monkeypatch.setattr(indexed_files, "_SETTLING_SECONDS", 0)
    Path("d/b.md").write_text("隧道全长700米。", "utf-8")
    with monkeypatch.context() as patched:
        patched.setattr(formats, "parse_text", fail)
        assert len(Collection("d").skipped) == 1
    assert Collection("d").skipped == []
