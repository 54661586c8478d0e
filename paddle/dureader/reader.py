"""`Reader`: questions and documents in, answers out."""

import os
import threading
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dureader.corpus.parallel import chunked
from dureader.corpus.parsing import parse_record
from dureader.corpus.records import Document, Record
from dureader.devices.runtime import load_paddle
from dureader.encoding.passages import Span
from dureader.errors import DuReaderError
from dureader.model.answers import Answer
from dureader.model.config import read_config
from dureader.preprocess.cleaning import tidy
from dureader.preprocess.matching import Matcher
from dureader.preprocess.para_extraction import run_stages
from dureader.preprocess.paragraphs import split_paragraphs
from dureader.preprocess.segmentation import Range

if TYPE_CHECKING:
    from dureader.model.answering import Answerer

STARTER = Path(__file__).parent / "starter"

_WINDOW = 128
_paddle_in_use = threading.Lock()  # its gradient and training switches belong to the whole process


class Reader:
    """Answers questions with one model. Several threads may share it. Make one with `load`."""

    def __init__(self, answerer: "Answerer") -> None:
        self._answerer = answerer

    @classmethod
    def load(cls, folder: str | os.PathLike[str] | None = None) -> "Reader":
        """Opens a model folder, or the starter model, on Paddle's current device."""
        path = STARTER if folder is None else Path(folder)
        config = read_config(path)
        with _paddle_in_use:
            load_paddle()
            from dureader.model.answering import Answerer
            from dureader.model.folder import Model

            return cls(Answerer([Model.load(path, config)]))

    def answer(
        self,
        question: str,
        documents: Sequence[str | Mapping[str, Any]],
        top_k: int = 1,
        ranked: bool = False,
    ) -> list[Answer]:
        """Up to `top_k` answers, the best first; none if the documents have no text.

        A document is a string, or `{"title": ..., "paragraphs": [...]}`. The spans of a string
        are offsets into it, as paragraph 0. With `ranked`, earlier documents are more trusted,
        and only the first are read. Otherwise order does not matter, and those that match the
        question best are read.
        """
        if not isinstance(question, str) or not question.strip():
            raise DuReaderError("the question must be a string with some text")
        given = [documents] if isinstance(documents, str | Mapping) else list(documents)
        ranges = {
            n: split_paragraphs(text) for n, text in enumerate(given) if isinstance(text, str)
        }
        divided = [
            {"paragraphs": [item[start:end] for start, end in ranges[n]]}
            if isinstance(item, str)
            else item
            for n, item in enumerate(given)
        ]
        [answers] = self.answer_records(
            [{"question": question, "documents": divided}], top_k, ranked
        )
        return [
            self._in_string(answer, text, ranges[answer.document])
            if isinstance(text := given[answer.document], str)
            else answer
            for answer in answers
        ]

    def answer_records(
        self, records: Iterable[Mapping[str, Any]], top_k: int = 1, ranked: bool = True
    ) -> list[list[Answer]]:
        """The answers to each DuReader record, at any stage, computed in batches."""
        from dureader.model.answering import encode_question

        if top_k < 1:
            raise DuReaderError(f"top_k must be at least 1, not {top_k}")
        results = []
        for window in chunked(enumerate(records), _WINDOW):
            prepared = [self._prepare(number, fields, ranked) for number, fields in window]
            questions = [
                encode_question(self._answerer.vectorizers, r, ranked) for r, _ in prepared
            ]
            with _paddle_in_use:
                found = self._answerer.answer(questions, top_k)
            for (_, order), answers in zip(prepared, found, strict=True):
                results.append([replace(a, document=order[a.document]) for a in answers])
        return results

    def _prepare(
        self, number: int, fields: Mapping[str, Any], ranked: bool
    ) -> tuple[Record, list[int]]:
        """The extracted record with the documents that are read, and the number of each."""
        settings = self._answerer.recipe.text
        try:
            record = parse_record(fields)
            order = list(range(len(record.documents))) if ranked else _by_match(record)
            record.documents = [record.documents[n] for n in order[: settings.max_p_num]]
            run_stages(record, "test", settings)
        except DuReaderError as error:
            raise DuReaderError(f"record {number}: {error}") from None
        return record, order

    def _in_string(self, answer: Answer, text: str, ranges: list[Range]) -> Answer:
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
            answer,
            text=tidy(cut) if self._answerer.recipe.decoding.tidy else cut,
            spans=tuple(spans),
        )


def _by_match(record: Record) -> list[int]:
    """The documents' numbers, by their best paragraph. Ties go by text, never by position."""
    texts = [_texts(document) for document in record.documents]
    owners = [number for number, own in enumerate(texts) for _ in own[1:]]
    scores = (
        Matcher([f"{own[0]} {text}" for own in texts for text in own[1:]])
        .match(record.question)
        .scores
    )
    best = [-1.0] * len(texts)
    for number, score in zip(owners, scores.tolist(), strict=True):
        best[number] = max(best[number], score)
    return sorted(
        range(len(texts)), key=lambda n: (-best[n], not any(map(str.strip, texts[n])), texts[n])
    )


def _texts(document: Document) -> list[str]:
    """The title, and at least one paragraph."""
    paragraphs = document.paragraphs or list(map("".join, document.segmented_paragraphs or []))
    return [document.title or "", *(paragraphs or [""])]
