"""What every reader does. A network and a chat model both satisfy it."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Protocol, TypeVar

from dureader.devices.cluster import Cluster
from dureader.files.parallel import chunked
from dureader.models.calibration import SectionCalibration
from dureader.models.recipes import Recipe
from dureader.models.vectorizer import Vectorizer
from dureader.readers.answers import Reading
from dureader.readers.questions import Question

if TYPE_CHECKING:
    from dureader.readers.pointing import Excerpt, Pointing

REQUESTS = 4  # to a chat model, at once
BATCHES_SORTED_TOGETHER = 4

T = TypeVar("T")


class Answerer(Protocol):
    recipe: Recipe
    vectorizers: list[Vectorizer]
    strings_are_contexts: bool
    section_calibration: SectionCalibration | None
    threads: int  # that may wait for it at once; 0 where it computes in the caller's
    seconds: float  # that it may wait for one question

    def threshold(self, min_confidence: float | None = None) -> float:
        """Below it, an answer is declined."""

    def answer(self, questions: Sequence[Question], count: int = 1) -> list[Reading]:
        """Up to `count` answers to each question."""

    def point(
        self, question: str, plain_question: str, excerpts: "Sequence[Excerpt]"
    ) -> "Pointing":
        """Where the excerpts may answer. The plain question is only the part that asks."""

    def reword(self, question: str) -> list[str]:
        """Other words to search with, if it knows any."""


def answer_all(
    answerer: Answerer,
    questions: Iterable[tuple[T, Question | None]],
    count: int = 1,
    cluster: Cluster | None = None,
) -> Iterator[tuple[T, Reading]]:
    """In order, each with whatever came with its question, and a bounded number at a time.

    A question is None where it is another process's. Every process gets every answer.
    """
    cluster = cluster or Cluster()
    size = answerer.recipe.training.batch_size * BATCHES_SORTED_TOGETHER * cluster.size
    for chunk in chunked(questions, size):
        readable = {n: question for n, (_, question) in enumerate(chunk) if question}
        readings = dict(zip(readable, answerer.answer(list(readable.values()), count), strict=True))
        for others in cluster.gather(readings):
            readings |= others
        yield from ((item, readings[n]) for n, (item, _) in enumerate(chunk))
