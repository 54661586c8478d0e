"""`SAVE_DIR`: a model for each pass, `best`, the newest checkpoint, and the logs."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from msgspec import Struct

from dureader.errors import DuReaderError
from dureader.files.stored import read_json
from dureader.files.writing import remove_folder, remove_leftovers
from dureader.models.config import MODEL_FILES, stored_config

STATE_FILE = "run.json"
OPTIMIZER_FILE = "optimizer.safetensors"
LOG_FILE = "log.jsonl"
CURVES_FOLDER = "tensorboard"
CHECKPOINT_FILES = (*MODEL_FILES, STATE_FILE, OPTIMIZER_FILE)
_LOCK_FILE = ".lock"


class RunState(Struct):
    """The data order and the random state follow from the seed and these counts."""

    trainset: list[str]
    devset: list[str]
    data_key: str
    step: int = 0
    passes: int = 0  # finished and evaluated
    questions: int = 0  # done in the pass under way
    best_score: float | None = None
    best_pass: int = 0
    log_start: int = 0  # an earlier run's lines may come first
    log_bytes: int = 0
    log_checksum: int = 0
    options: dict[str, Any] = {}  # those of the run that are no settings of the model
    questions_per_step: int = 0  # 0 if it is not known
    dev_key: str | None = None  # None if it is not known


class RunFolder:
    """It deletes only what it can tell that a run wrote."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.best = path / "best"

    def checkpoint_path(self, state: RunState) -> Path:
        return self.path / f"checkpoint-{state.passes}-{state.step}"

    def newest_checkpoint(self) -> Path | None:
        return max(self._checkpoints(), key=_position, default=None)

    def remove_checkpoints(self, keep: Path) -> None:
        for folder in self._checkpoints():
            if folder != keep:
                _remove_model(folder)

    def remove_models(self, keep: list[Path]) -> None:
        """The numbered ones."""
        for folder in self._ours(r"[1-9]\d*"):
            if folder not in keep:
                _remove_model(folder)

    @contextmanager
    def claimed(self, resume: bool, overwrite: bool, passes: int) -> Iterator[None]:
        """Keeps other runs out, from before the data is prepared to the end."""
        is_new = not self.path.exists()
        self.path.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.path / _LOCK_FILE)
        try:
            lock.acquire(timeout=5)  # the workers of a killed run take a moment to follow it
        except Timeout:
            raise DuReaderError(f"another run is writing to {self.path}") from None
        try:
            self._refuse_other_files(passes)
            self._refuse_other_run(resume, overwrite)
            remove_leftovers(self.path)
            yield
        finally:
            if is_new and [entry.name for entry in self.path.glob("*")] == [_LOCK_FILE]:
                with suppress(OSError):  # it failed before it wrote anything
                    (self.path / _LOCK_FILE).unlink()
                    self.path.rmdir()
            lock.release()

    def _refuse_other_run(self, resume: bool, overwrite: bool) -> None:
        # Models without a checkpoint are of a run that was killed early only if its log is there.
        is_ours = resume and (self.newest_checkpoint() or (self.path / LOG_FILE).exists())
        if self._ours(r"\d+|best|checkpoint-\d+-\d+") and not is_ours and not overwrite:
            raise DuReaderError(
                f"{self.path} holds the models of another run; continue it with --resume, "
                "replace it with --overwrite, or name another --save_dir"
            )

    def _refuse_other_files(self, passes: int) -> None:
        """Those that stand where this run would write."""
        for entry in self.path.iterdir():
            is_pass = re.fullmatch(r"[1-9]\d*", entry.name) and int(entry.name) <= passes
            if is_pass or re.fullmatch(r"best|checkpoint-\d+-\d+", entry.name):
                is_other = not stored_config(entry) and _holds_something(entry)
            elif entry.name == LOG_FILE:
                with entry.open("rb") as file:
                    is_other = not b'{"kind":"'.startswith(file.read(9))
            else:
                is_other = entry.name == CURVES_FOLDER and not entry.is_dir()
            if is_other:
                raise DuReaderError(
                    f"{entry} is not of a dureader run, and this run would write there; "
                    "move it, or name another --save_dir"
                )

    def _checkpoints(self) -> list[Path]:
        return self._ours(r"checkpoint-\d+-\d+")

    def _ours(self, pattern: str) -> list[Path]:
        found = []
        for folder in self.path.glob("*"):
            config = stored_config(folder) if re.fullmatch(pattern, folder.name) else None
            # A copy that a user named after a date is no pass of the run.
            number = int(folder.name) if folder.name.isdecimal() else 0
            if config and number <= config.recipe.training.pass_num:
                found.append(folder)
        return found


def _holds_something(path: Path) -> bool:
    return path.is_symlink() or not path.is_dir() or any(path.iterdir())


def _remove_model(folder: Path) -> None:
    """Files that someone put beside the model's stay."""
    if all(entry.name in CHECKPOINT_FILES for entry in folder.iterdir()):
        remove_folder(folder)
    else:
        for name in CHECKPOINT_FILES:
            (folder / name).unlink(missing_ok=True)


def read_state(checkpoint: Path) -> RunState:
    return read_json(checkpoint / STATE_FILE, RunState)


def _position(checkpoint: Path) -> list[int]:
    return [int(number) for number in checkpoint.name.split("-")[1:]]
