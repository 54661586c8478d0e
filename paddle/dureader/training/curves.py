"""A run's figures, as JSON Lines and as TensorBoard events."""

import os
import time
from pathlib import Path

from tensorboardX.event_file_writer import EventsWriter
from tensorboardX.proto.event_pb2 import Event, SessionLog
from tensorboardX.summary import scalar

from dureader.corpus.writing import json_line
from dureader.training.run_folder import CURVES_FOLDER, LOG_FILE, RunState


class Curves:
    """Writes without `SummaryWriter`'s thread, so that a full disk is an ordinary error."""

    def __init__(self, folder: Path, state: RunState) -> None:
        self.log = folder / LOG_FILE
        self.log.touch()
        # What was logged after the checkpoint is about to be done again.
        os.truncate(self.log, min(state.log_bytes, self.size()))
        (folder / CURVES_FOLDER).mkdir(exist_ok=True)
        self.events = EventsWriter(str(folder / CURVES_FOLDER / "events"), f".{os.getpid()}")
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

    def size(self) -> int:
        return self.log.stat().st_size
