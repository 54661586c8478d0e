"""`SAVE_DIR`: a model for each pass, `best`, the newest checkpoint, and the logs."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout
from msgspec import Struct

from dureader.corpus.stored import read_json
from dureader.corpus.writing import remove_folder, remove_leftovers
from dureader.errors import DuReaderError

STATE_FILE = "run.json"
OPTIMIZER_FILE = "optimizer.safetensors"
LOG_FILE = "log.jsonl"
CURVES_FOLDER = "tensorboard"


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
    log_bytes: int = 0


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.best = path / "best"

    def checkpoint_path(self, state: RunState) -> Path:
        return self.path / f"checkpoint-{state.passes}-{state.step}"

    def newest_checkpoint(self) -> Path | None:
        return max(self._checkpoints(), key=_position, default=None)

    def remove_older_checkpoints(self) -> None:
        for folder in sorted(self._checkpoints(), key=_position)[:-1]:
            remove_folder(folder)

    def refuse_if_used(self, resume: bool, overwrite: bool) -> None:
        # Models without a checkpoint are of a run that was killed early only if its log is there.
        ours = resume and (self.newest_checkpoint() or (self.path / LOG_FILE).exists())
        if self._models() and not ours and not overwrite:
            raise DuReaderError(
                f"{self.path} holds the models of another run; continue it with --resume, "
                "replace it with --overwrite, or name another --save_dir"
            )

    @contextmanager
    def claimed(self, fresh: bool) -> Iterator[None]:
        """Keeps other runs out, and clears away what a killed or replaced run left."""
        self.path.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.path / ".lock")
        try:
            lock.acquire(timeout=5)  # the workers of a killed run take a moment to follow it
        except Timeout:
            raise DuReaderError(f"another run is writing to {self.path}") from None
        try:
            remove_leftovers(self.path)
            if fresh:
                for folder in [*self._checkpoints(), *self._models(), self.path / CURVES_FOLDER]:
                    if folder.exists():
                        remove_folder(folder)
            self.remove_older_checkpoints()
            yield
        finally:
            lock.release()

    def _checkpoints(self) -> list[Path]:
        return self._named(r"checkpoint-\d+-\d+")

    def _models(self) -> list[Path]:
        return self._named(r"\d+|best|checkpoint-\d+-\d+")

    def _named(self, pattern: str) -> list[Path]:
        return [
            path
            for path in self.path.glob("*")
            if path.is_dir() and re.fullmatch(pattern, path.name)
        ]


def read_state(checkpoint: Path) -> RunState:
    return read_json(checkpoint / STATE_FILE, RunState)


def _position(checkpoint: Path) -> list[int]:
    return [int(number) for number in checkpoint.name.split("-")[1:]]
