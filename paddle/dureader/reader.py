"""The one loop from questions to answers, and `Reader`, which offers it to programs."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, TypeVar

from dureader.corpus.parallel import chunked
from dureader.corpus.reading import parse_record
from dureader.devices.choice import leave_a_broken_card
from dureader.devices.cluster import Cluster
from dureader.devices.runtime import load_paddle, paddle_in_use
from dureader.errors import DuReaderError
from dureader.model.answers import Answer, Reading
from dureader.model.chat.answerer import ChatAnswerer
from dureader.model.questions import Question, keep_asking_part, make_question
from dureader.model.sources import STARTER, config_of, is_chat, locate, runs_in_int8
from dureader.model.strings import document_of, placed_in_strings
from dureader.networks.own import name_of
from dureader.preprocess.matching import documents_by_match

if TYPE_CHECKING:
    from dureader.model.answering import Answerer

T = TypeVar("T")

BATCHES_SORTED_TOGETHER = 4


def answer_all(
    answerer: "Answerer | ChatAnswerer",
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


class Reader:
    """Answers questions with one model. Several threads may share it. Make one with `load`."""

    def __init__(self, answerer: "Answerer | ChatAnswerer") -> None:
        self._answerer = answerer

    @classmethod
    def load(
        cls,
        folder: str | os.PathLike[str] | None = None,
        network: str | type | None = None,
        *,
        precision: str | None = None,
    ) -> "Reader":
        """Opens a model folder or a named reader, by default `starter`, on Paddle's current device.

        `chat:MODEL` reads with the server at `OPENAI_BASE_URL`, and needs no Paddle.
        A folder with a network of your own needs its class, or its `module:Class`, again.
        `precision` is that of an encoder on a CPU: `int8`, the default for `base`, or `float32`.
        """
        _expect("folder", folder, str | os.PathLike | None, "a path or a name")
        if is_chat(folder):
            return cls(ChatAnswerer(str(folder), {}))
        path = STARTER if folder is None else locate(folder)
        config = config_of(path, name_of(network))
        in_int8 = runs_in_int8(path, precision)
        with paddle_in_use:
            load_paddle()
            leave_a_broken_card()
            from dureader.model.answering import Answerer
            from dureader.model.folder import Model

            return cls(Answerer([Model.load(path, config, in_int8=in_int8)]))

    def answer(
        self,
        question: str,
        documents: Sequence[str | Mapping[str, Any]],
        top_k: int = 1,
        ranked: bool = False,
        *,
        decline: bool = False,
        min_confidence: float | None = None,
    ) -> list[Answer]:
        """Up to `top_k` answers, the best first; none if the documents have no text.

        A document is a string, or `{"title": ..., "paragraphs": [...]}`. The spans of a string
        are offsets into it, as paragraph 0. With `ranked`, earlier documents are more trusted,
        and only the first are read. Otherwise order does not matter, and those that match the
        question best are read. With `decline`, answers below the model's threshold are left out;
        with `min_confidence`, those below that.
        """
        check_question(question)
        _expect("documents", documents, Iterable, "a list of strings or dictionaries")
        given = [documents] if isinstance(documents, str | Mapping) else list(documents)
        config = self._answerer.config
        read = [document_of(item, config) if isinstance(item, str) else item for item in given]
        record = {"question": question, "documents": read}
        [answers] = self.answer_records(
            [record], top_k, ranked, decline=decline, min_confidence=min_confidence
        )
        return placed_in_strings(answers, given, config)

    def answer_records(
        self,
        records: Iterable[Mapping[str, Any]],
        top_k: int = 1,
        ranked: bool = True,
        *,
        decline: bool = False,
        min_confidence: float | None = None,
    ) -> list[list[Answer]]:
        """The answers to each record, DuReader's or in flat SQuAD form, computed in batches."""
        _expect("records", records, Iterable, "a list of dictionaries")
        check_request("top_k", top_k, min_confidence)
        threshold = self._answerer.threshold(min_confidence) if decline else min_confidence or 0
        questions = (self._prepare(n, fields, ranked) for n, fields in enumerate(records))
        return [
            [
                replace(answer, document=order[answer.document])
                for answer in reading.answers
                if answer.confidence >= threshold
            ]
            for order, reading in answer_all(self._answerer, questions, int(top_k))
        ]

    def _prepare(
        self, number: int, fields: Mapping[str, Any], ranked: bool
    ) -> tuple[list[int], Question]:
        """The number of each document that is read, and the question."""
        vectorizers = self._answerer.vectorizers
        try:
            record = parse_record(fields)
            keep_asking_part(record, vectorizers[0])
            order = list(range(len(record.documents))) if ranked else documents_by_match(record)
            read = order[: vectorizers[0].settings.max_p_num]
            record.documents = [record.documents[n] for n in read]
            return read, make_question(vectorizers, record, ranked=ranked)
        except DuReaderError as error:
            raise DuReaderError(f"record {number}: {error}") from None


def answerer_of(reader: Reader) -> "Answerer | ChatAnswerer":
    """For the package itself. It is no method, since all of a public class is public."""
    return reader._answerer


def check_question(question: str) -> None:
    if not isinstance(question, str) or not question.strip():
        raise DuReaderError("the question must be a string with some text")


def check_request(name: str, count: int, min_confidence: float | None) -> None:
    """`name` is that of the argument that gives the `count` of answers."""
    _expect(name, count, Integral, "a whole number")
    _expect("min_confidence", min_confidence, Real | None, "a number")
    if count < 1:
        raise DuReaderError(f"{name} must be at least 1, not {count}")
    if min_confidence is not None and not 0 <= min_confidence <= 1:
        raise DuReaderError(f"min_confidence must be from 0 to 1, not {min_confidence}")


def _expect(name: str, value: object, kind: Any, description: str) -> None:
    if not isinstance(value, kind) or isinstance(value, bytes):
        raise DuReaderError(f"{name} must be {description}, not {type(value).__name__}")
