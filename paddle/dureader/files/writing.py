"""Files and folders that appear whole or not at all."""

import json
import os
import re
import secrets
import shutil
import sys
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

import msgspec
from filelock import FileLock

from dureader.errors import DuReaderError, UsageError

# A writer holds this lock from before its `.partial` is made until after that is gone.
_LOCK = re.compile(r"\..+\.[0-9a-f]{16}\.lock", re.DOTALL)


@contextmanager
def whole_file(path: Path | str | None) -> Iterator[BinaryIO]:
    """Opens `path` for writing, or standard output for None and `-`."""
    if path is None or path == "-":
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    if Path(path).exists() and not Path(path).is_file():
        with open(path, "wb") as device:  # a pipe or /dev/null must not be replaced
            yield device
        return
    target = Path(path).resolve()
    with _partial_beside(target) as partial:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)


@contextmanager
def whole_folder(path: Path, replaces: Container[str] = ()) -> Iterator[Path]:
    """Yields an empty folder that takes the place of `path` once it is filled.

    Of what `path` held, only the files that are written again or named in `replaces` are lost.
    """
    target = path.resolve()
    with _partial_beside(target) as partial:
        partial.mkdir()
        yield partial
        for file in filter(Path.is_file, partial.rglob("*")):
            with file.open("rb+") as written:
                os.fsync(written.fileno())
        if target.exists():
            for entry in target.iterdir():  # someone else's files stay
                if entry.name not in replaces and not (partial / entry.name).exists():
                    _copy(entry, partial / entry.name)
            aside = partial.with_suffix(".replaced")
            aside.mkdir()
            target.rename(aside / target.name)
        partial.rename(target)


def remove_folder(path: Path) -> None:
    """Renames the folder first, so that a half-deleted one never stands under its name."""
    with _partial_beside(path) as old:
        path.rename(old)


def remove_leftovers(folder: Path) -> None:
    """What killed processes left unfinished."""
    for lock in folder.glob(".*.lock"):
        if _LOCK.fullmatch(lock.name):
            with suppress(OSError), FileLock(lock, timeout=0):  # a Timeout is an OSError
                _clear(lock.with_suffix(".partial"))
                lock.unlink()


def write_json(path: Path | str | None, value: Any, indent: int | None = 1) -> None:
    # Not msgspec, which refuses a file name that is not UTF-8. Here its bytes become escapes.
    text = json.dumps(msgspec.to_builtins(value), ensure_ascii=False, indent=indent)
    with whole_file(path) as file:
        file.write(text.encode(errors="backslashreplace") + b"\n")


def json_line(value: Any) -> bytes:
    return msgspec.json.encode(value) + b"\n"


def refuse_overwriting(output: Path | str | None, inputs: Iterable[str]) -> None:
    if output is None or not Path(output).is_file():
        return
    for path in inputs:
        read = os.fstat(0) if path == "-" else os.stat(path)
        if os.path.samestat(read, os.stat(output)):
            raise UsageError(f"{output} is one of the inputs; name another output")


@contextmanager
def _partial_beside(target: Path) -> Iterator[Path]:
    target.parent.mkdir(parents=True, exist_ok=True)
    remove_leftovers(target.parent)
    partial = target.with_name(f".{target.name[:50]}.{secrets.token_hex(8)}.partial")
    lock = partial.with_suffix(".lock")
    try:
        with FileLock(lock):
            try:
                yield partial
            finally:
                _clear(partial)
                lock.unlink(missing_ok=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        if error.filename and not str(error.filename).startswith(str(partial.with_suffix(""))):
            raise
        raise DuReaderError(f"cannot write {target}: {error.strerror or error}") from None


def _clear(partial: Path) -> None:
    """A folder that was set aside for `partial` goes back, unless `partial` took its place."""
    aside = partial.with_suffix(".replaced")
    for folder in aside.glob("*") if partial.exists() else ():
        if not (place := partial.with_name(folder.name)).exists():
            folder.rename(place)
    _remove(partial)
    _remove(aside)


def _copy(source: Path, target: Path) -> None:
    if source.is_dir() and not source.is_symlink():
        shutil.copytree(source, target, symlinks=True)
    else:
        shutil.copy2(source, target, follow_symlinks=False)


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)
