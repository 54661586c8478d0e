"""`Reader`: a network or a chat model, as programs use it."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from numbers import Integral, Real
from typing import Any

from dureader.baseline.passages import Span
from dureader.baseline.segmentation import Range
from dureader.data.reading import parse_record
from dureader.devices.runtime import load_paddle, network_in_use
from dureader.devices.selection import leave_a_broken_card
from dureader.errors import DuReaderError
from dureader.extensions.cleaning import tidy
from dureader.extensions.language.paragraphs import split_paragraphs
from dureader.models.sources import (
    STARTER,
    config_of,
    has_graphs,
    is_chat,
    locate,
    name_of,
    runs_in_int8,
)
from dureader.models.stages import LONGEST_CONTEXT
from dureader.readers.answers import Answer
from dureader.readers.protocol import Answerer, answer_all
from dureader.readers.questions import make_question, questions_of


class Reader:
    """Answers questions with one model. Several threads may share it. Make one with `load`."""

    def __init__(self, answerer: Answerer) -> None:
        self.answerer = answerer

    @classmethod
    def load(
        cls,
        folder: str | os.PathLike[str] | None = None,
        network: str | type | None = None,
        *,
        precision: str | None = None,
    ) -> "Reader":
        """Opens a model folder or a named reader, by default `starter`.

        `starter` and a folder of ONNX graphs need no Paddle. Others run on its current device.


        `chat:MODEL` reads with the server at `OPENAI_BASE_URL`, and needs no Paddle.
        A folder with a network of your own needs its class, or its `module:Class`, again.
        `precision` is `int8`, the default for `base`, or `float32`. It is that of an encoder or of
        an exported BiDAF, on a CPU.
        """
        _expect("folder", folder, str | os.PathLike | None, "a path or a name")
        if is_chat(folder):
            from dureader.readers.chat.answerer import ChatAnswerer

            return cls(ChatAnswerer(str(folder), {}))
        path = STARTER if folder is None else locate(folder)
        config = config_of(path, name_of(network))
        in_int8 = runs_in_int8(path, precision)
        if has_graphs(path, config):
            from dureader.readers.graphs import GraphAnswerer

            return cls(GraphAnswerer(path, config, in_int8=in_int8))
        with network_in_use:
            load_paddle()
            leave_a_broken_card()
            from dureader.models.model import Model
            from dureader.readers.network import NetworkAnswerer

            return cls(NetworkAnswerer([Model.load(path, config, in_int8=in_int8)]))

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
        read = [document_of(d, self.answerer) if isinstance(d, str) else d for d in given]
        record = {"question": question, "documents": read}
        [answers] = self.answer_records(
            [record], top_k, ranked, decline=decline, min_confidence=min_confidence
        )
        return placed_in_strings(answers, given, self.answerer)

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
        threshold = self.answerer.threshold(min_confidence) if decline else min_confidence or 0
        questions = questions_of(self.answerer.vectorizers, records, ranked)
        found = []
        for order, reading in answer_all(self.answerer, questions, int(top_k)):
            if reading.failure:
                raise reading.failure
            kept = (answer for answer in reading.answers if answer.confidence >= threshold)
            found.append([replace(answer, document=order[answer.document]) for answer in kept])
        return found


def as_predicted(
    reader: Answerer, fields: Mapping[str, Any], count: int, min_confidence: float | None
) -> list[Answer]:
    """The answers that `predict` gives to a record."""
    [reading] = reader.answer([make_question(reader.vectorizers, parse_record(fields))], count)
    if reading.failure:
        raise reading.failure
    least = reader.threshold(min_confidence)
    return [answer for answer in reading.answers if answer.confidence >= least]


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


def document_of(text: str, reader: Answerer) -> dict[str, Any]:
    """A context that is read whole, or else paragraphs that extraction can choose among."""
    if _is_context(text, reader):
        return {"paragraphs": [text], "read_as": "context"}
    return {"paragraphs": [text[start:end] for start, end in split_paragraphs(text)]}


def placed_in_strings(answers: list[Answer], given: list[Any], reader: Answerer) -> list[Answer]:
    """`given` are the documents as the user gave them."""
    ranges = {
        n: split_paragraphs(text)
        for n in {answer.document for answer in answers}
        if isinstance(text := given[n], str) and not _is_context(text, reader)
    }
    return [
        _placed(a, given[a.document], ranges[a.document], reader) if a.document in ranges else a
        for a in answers
    ]


def _placed(answer: Answer, text: str, ranges: list[Range], reader: Answerer) -> Answer:
    """Spans in the paragraphs of `text` become spans in `text`; neighbours join."""
    spans: list[Span] = []
    for span in answer.spans:
        offset = ranges[span.paragraph or 0][0]
        start, end = offset + span.start, offset + span.end
        if spans and not text[spans[-1].end : start].strip():
            start = spans.pop().start
        spans.append(Span(0, start, end))
    cut = "".join(text[span.start : span.end] for span in spans)
    return replace(
        answer, text=tidy(cut) if reader.recipe.decoding.tidy else cut, spans=tuple(spans)
    )


def _is_context(text: str, reader: Answerer) -> bool:
    return reader.strings_are_contexts and len(text) <= LONGEST_CONTEXT
