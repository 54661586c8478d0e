"""Questions on which a chat model's call failed. They are named, and never scored."""

import logging
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from dureader.errors import ChatError, QuestionFailed

log = logging.getLogger(__name__)

Q = TypeVar("Q")
R = TypeVar("R")


class Failures:
    def __init__(self) -> None:
        self.errors: list[QuestionFailed] = []

    def without(
        self, answered: Iterable[tuple[Q, R | QuestionFailed]], name_of: Callable[[Q], object]
    ) -> Iterator[tuple[Q, R]]:
        """The questions that did not fail, each with its result."""
        has_any = False
        for question, result in answered:
            if isinstance(result, QuestionFailed):
                log.warning("the question %s failed: %s", name_of(question), result)
                self.errors.append(result)
            else:
                has_any = True
                yield question, result
        if self.errors and not has_any:
            raise ChatError(f"every question failed: {self.errors[0]}")
        if count := len(self.errors):
            log.warning(
                "%d questions failed and are left out; run this again to ask them again", count
            )
