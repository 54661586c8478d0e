"""What was asked and answered, and how people marked it. It is also a file of questions."""

import os
import threading
from datetime import datetime
from pathlib import Path
from typing import Any

from dureader.errors import UsageError
from dureader.files.writing import json_line


class QuestionLog:
    def __init__(self, path: str) -> None:
        # Any other suffix would be searched, or be read as a table by `evaluate`.
        if Path(path).suffix.lower() not in (".jsonl", ".json", ".ndjson", ".log"):
            raise UsageError("--log_questions writes JSON Lines; give the file the suffix .jsonl")
        self.path, self.lock = Path(path).absolute(), threading.Lock()
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.touch(0o600)

    def add(self, question: str, mark: str | None, **fields: Any) -> None:
        """A line counts as a question with an answer only if it has a mark and `answers`."""
        moment = datetime.now().astimezone().isoformat(timespec="seconds")
        line = json_line({"time": moment, "question": question, "mark": mark, **fields})
        with self.lock:
            self.path.touch(0o600)
            with self.path.open("ab+") as file:
                if file.tell():  # an editor or a full disk may have left the last line open
                    file.seek(-1, os.SEEK_END)
                    line = line if file.read(1) == b"\n" else b"\n" + line
                file.write(line)
