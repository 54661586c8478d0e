"""How fast a run goes, and how long it has left."""

import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")

_ANSWERING_COST = 1 / 3  # of training on a question, until a validation has been timed


class Pace:
    def __init__(self, validated: int) -> None:
        """`validated` questions are answered after each pass."""
        self.validated = validated
        self.validation_seconds: float | None = None
        self.questions, self.seconds, self.waiting = 0, 0.0, 0.0  # since the last `figures`
        self.steps, self.all_questions, self.all_seconds = 0, 0, 0.0  # of this process
        self.last_wait = 0.0

    def waited_for(self, steps: Iterable[T]) -> Iterator[T]:
        """Notes how long each takes to come."""
        began = time.monotonic()
        for step in steps:
            self.last_wait = time.monotonic() - began
            yield step
            began = time.monotonic()

    def note_step(self, questions: int, seconds: float) -> None:
        self.questions += questions
        self.waiting += self.last_wait
        self.seconds += seconds + self.last_wait
        self.steps += 1
        if self.steps == 2:  # the first step is slow, and says little about the others
            self.all_questions, self.all_seconds = 0, 0.0
        self.all_questions += questions
        self.all_seconds += seconds + self.last_wait

    def figures(self) -> dict[str, float]:
        """Since the last call."""
        found = {
            "questions_per_second": self.questions / self.seconds,
            "share_waiting_for_data": self.waiting / self.seconds,
        }
        self.questions, self.seconds, self.waiting = 0, 0.0, 0.0
        return found

    def time_left(self, questions: int, validations: int) -> str:
        each = self.all_seconds / self.all_questions
        validation = self.validation_seconds or _ANSWERING_COST * each * self.validated
        seconds = round(questions * each + validations * validation)
        hours, minutes = divmod(round(seconds / 60), 60)
        if hours:
            return f"{hours} h {minutes} min"
        return f"{minutes} min" if seconds > 90 else f"{seconds} s"
