"""Files and folders that appear whole or not at all."""

import json
import os
import re
import shutil
import socket
import sys
import zlib
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

import msgspec

from dureader.errors import DuReaderError, UsageError

# What is being written, by which process, and on which machine. Format 1 named no machine.
_PARTIAL = re.compile(r"\..+\.(?P<process>\d{1,9})(@(?P<machine>\w+))?(\.old)?\.partial", re.S)
_MACHINE = f"{zlib.crc32(os.fsencode(socket.gethostname())):x}"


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
            remove_folder(target, replacement=partial)
        else:
            partial.rename(target)


def remove_folder(path: Path, replacement: Path | None = None) -> None:
    """Renames the folder first, so that a half-deleted one never stands under its name."""
    old = _partial_name(path, ".old")
    path.rename(old)
    if replacement:
        replacement.rename(path)
    shutil.rmtree(old)


def remove_leftovers(folder: Path, locked: str | None = None) -> None:
    """What killed processes of this machine left unfinished.

    With a lock on the names that start with `locked`, theirs go whichever machine wrote them.
    """
    for path in folder.glob(".*.partial"):
        if not (found := _PARTIAL.fullmatch(path.name)):
            continue
        is_locked = locked is not None and path.name.startswith(f".{locked}")
        is_local = found["machine"] in (None, _MACHINE)
        if is_locked or (is_local and _has_ended(int(found["process"]))):
            with suppress(OSError):
                _remove(path)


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
    partial = _partial_name(target)
    try:
        yield partial
    except BrokenPipeError:
        raise
    except OSError as error:
        if error.filename and not str(error.filename).startswith(str(partial)):
            raise
        raise DuReaderError(f"cannot write {target}: {error.strerror or error}") from None
    finally:
        _remove(partial)


def _partial_name(path: Path, kind: str = "") -> Path:
    return path.with_name(f".{path.name[:50]}.{os.getpid()}@{_MACHINE}{kind}.partial")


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


def _has_ended(process: int) -> bool:
    if os.name != "posix":  # on Windows, asking would end it
        return False
    try:
        os.kill(process, 0)
    except OSError as error:
        return isinstance(error, ProcessLookupError)
    return False
