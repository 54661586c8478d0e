"""A run's figures, as JSON Lines and as TensorBoard events."""

import time
import uuid
import zlib
from pathlib import Path

from tensorboardX.event_file_writer import EventsWriter
from tensorboardX.proto.event_pb2 import Event, SessionLog
from tensorboardX.summary import scalar

from dureader.files.writing import json_line, whole_file
from dureader.training.run_folder import CURVES_FOLDER, LOG_FILE, RunState

_MARK = ".dureader"  # other programs' events may share the folder


class Curves:
    """Writes without `SummaryWriter`'s thread, so that a full disk is an ordinary error."""

    def __init__(self, folder: Path, state: RunState) -> None:
        self.log, self.folder = folder / LOG_FILE, folder / CURVES_FOLDER
        self.log.touch()
        self.folder.mkdir(exist_ok=True)
        # A run that is being replaced keeps its figures until this one has a checkpoint.
        is_new = state.step == 0
        self.earlier_bytes = self.log.stat().st_size if is_new else 0
        self.earlier_events = list(self.folder.glob(f"events.*{_MARK}")) if is_new else []
        if not is_new:  # what was logged after the checkpoint is about to be done again
            self._keep_only(self._lines_of(state))
        self.events = EventsWriter(str(self.folder / "events"), f".{uuid.uuid4().hex[:8]}{_MARK}")
        restart = SessionLog(status=SessionLog.START)
        self.events.write_event(
            Event(wall_time=time.time(), step=state.step + 1, session_log=restart)
        )

    def write(self, kind: str, step: int, pass_number: int, figures: dict[str, float]) -> None:
        with self.log.open("ab") as file:
            file.write(json_line({"kind": kind, "step": step, "pass": pass_number, **figures}))
        for name, value in figures.items():
            summary = scalar(f"{kind}/{name}", value)
            self.events.write_event(Event(wall_time=time.time(), step=step, summary=summary))
        self.events.flush()

    def note_lines_in(self, state: RunState) -> None:
        """Where this run's lines are, for a checkpoint."""
        lines = self.log.read_bytes()[self.earlier_bytes :]
        state.log_start, state.log_bytes = self.earlier_bytes, len(lines)
        state.log_checksum = zlib.crc32(lines)

    def forget_earlier_run(self) -> None:
        if self.earlier_bytes:
            self._keep_only(self.log.read_bytes()[self.earlier_bytes :])
        for path in self.earlier_events:
            path.unlink(missing_ok=True)
        self.earlier_bytes, self.earlier_events = 0, []

    def _lines_of(self, state: RunState) -> bytes:
        """They begin the log, unless the run was killed before it forgot an earlier one."""
        log = self.log.read_bytes()
        unmoved = log[state.log_start :][: state.log_bytes]
        return unmoved if zlib.crc32(unmoved) == state.log_checksum else log[: state.log_bytes]

    def _keep_only(self, lines: bytes) -> None:
        with whole_file(self.log) as file:
            file.write(lines)
