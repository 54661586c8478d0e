"""Questions on which a chat model's call failed. They are named, and never scored."""

import logging

from dureader.errors import ChatError, QuestionFailed

log = logging.getLogger(__name__)


class Failures:
    def __init__(self) -> None:
        self.errors: list[QuestionFailed] = []

    def note(self, question: object, error: QuestionFailed) -> None:
        log.warning("the question %s failed: %s", question, error)
        self.errors.append(error)

    def sum_up(self, answered: int) -> None:
        if self.errors and not answered:
            raise ChatError(f"every question failed: {self.errors[0]}")
        if self.errors:
            log.warning(
                "%d questions failed and are left out; run this again to ask them again",
                len(self.errors),
            )
