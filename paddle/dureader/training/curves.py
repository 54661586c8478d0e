"""A run's figures, as JSON Lines and as TensorBoard events."""

import os
import time
import uuid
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
            os.truncate(self.log, min(state.log_bytes, self.own_bytes()))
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

    def own_bytes(self) -> int:
        return self.log.stat().st_size - self.earlier_bytes

    def forget_earlier_run(self) -> None:
        if self.earlier_bytes:
            new_lines = self.log.read_bytes()[self.earlier_bytes :]
            with whole_file(self.log) as file:
                file.write(new_lines)
        for path in self.earlier_events:
            path.unlink(missing_ok=True)
        self.earlier_bytes, self.earlier_events = 0, []
