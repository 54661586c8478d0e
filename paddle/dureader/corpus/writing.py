"""Files and folders that appear whole or not at all."""

import json
import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import msgspec

from dureader.errors import DuReaderError, UsageError

PARTIAL = ".partial"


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
def whole_folder(path: Path) -> Iterator[Path]:
    """Yields an empty folder that takes the place of `path` once it is filled."""
    target = path.resolve()
    with _partial_beside(target) as partial:
        partial.mkdir()
        yield partial
        for file in filter(Path.is_file, partial.rglob("*")):
            with file.open("rb+") as written:
                os.fsync(written.fileno())
        if target.exists():
            remove_folder(target, replacement=partial)
        else:
            partial.rename(target)


def remove_folder(path: Path, replacement: Path | None = None) -> None:
    """Renames the folder first, so that a half-deleted one never stands under its name."""
    old = path.with_name(f".{path.name}.{os.getpid()}.old{PARTIAL}")
    path.rename(old)
    if replacement:
        replacement.rename(path)
    shutil.rmtree(old)


def remove_leftovers(folder: Path, name: str = "") -> None:
    """The unfinished folders of a killed process. The caller must hold a lock on them."""
    for leftover in folder.glob(f".{name}*{PARTIAL}"):
        shutil.rmtree(leftover, ignore_errors=True)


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
    partial = target.with_name(f".{target.name[:50]}.{os.getpid()}{PARTIAL}")
    try:
        yield partial
    except BrokenPipeError:
        raise
    except OSError as error:
        if error.filename and not str(error.filename).startswith(str(partial)):
            raise
        raise DuReaderError(f"cannot write {target}: {error.strerror or error}") from None
    finally:
        if partial.is_dir():
            shutil.rmtree(partial, ignore_errors=True)
        else:
            partial.unlink(missing_ok=True)
