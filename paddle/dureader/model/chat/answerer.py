"""Answers records with a chat model, after the usual extraction, as an `Answerer` does."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

from dureader.encoding.examples import Vectorizer
from dureader.encoding.passages import Passage, Piece, Span
from dureader.model.answers import Answer, Reading
from dureader.model.chat import prompts, replies
from dureader.model.chat.client import ChatModel
from dureader.model.config import Config
from dureader.model.questions import Question
from dureader.model.recipes import Recipe
from dureader.preprocess.cleaning import tidy
from dureader.preprocess.paragraphs import SENTENCE
from dureader.preprocess.vocabulary import Vocabulary

A = TypeVar("A")
B = TypeVar("B")

REQUESTS = 4
_RECIPE = Recipe("chat").override(extraction="fill", clean=True, max_q_len=200, tidy=True)


class ChatAnswerer:
    def __init__(
        self,
        name: str,
        settings: dict[str, Any],
        cache_dir: Path | None = None,
        requests: int = REQUESTS,
    ) -> None:
        """`name` is `chat:MODEL`, and `settings` override how the text is extracted."""
        self.chat, self.requests = ChatModel(name.partition(":")[2], cache_dir), requests
        self.recipe = _RECIPE.override(**settings | {"batch_size": 4 * requests})
        self.config = Config(
            recipe=self.recipe, rank_prior=[], apply_prior=False, strings_are_contexts=True
        )
        self.vectorizers = [Vectorizer(self.recipe.text, Vocabulary([]))]

    def threshold(self, min_confidence: float | None = None) -> float:
        return replies.THRESHOLD if min_confidence is None else min_confidence

    def answer(self, questions: Sequence[Question], count: int = 1) -> list[Reading]:
        """One answer to each, whatever the `count`."""
        return [Reading(answers) for answers in self.at_once(self._answers, questions)]

    def at_once(self, work: Callable[[A], B], items: Iterable[A]) -> Iterator[B]:
        """In order. After a failure no more are started, and those under way end."""
        failures: list[BaseException] = []

        def unless_failed(item: A) -> B:
            try:
                if failures:
                    raise failures[0]
                return work(item)
            except Exception as error:
                failures.append(error)
                raise

        with ThreadPoolExecutor(self.requests) as pool:
            yield from pool.map(unless_failed, items)

    def _answers(self, question: Question) -> list[Answer]:
        if not question.passages:
            return []
        if all(passage.is_context for passage in question.passages):
            return self._by_a_quote(question)
        return self._by_sentences(question)

    def _by_a_quote(self, question: Question) -> list[Answer]:
        passages = question.passages
        texts = [passage.pieces[-1].text for passage in passages]
        sections = list(zip(map(_title, passages), texts, strict=True))
        reply = self.chat.ask(prompts.for_a_quote(question.text, sections))
        if reply is None or replies.declines(reply):
            return []
        if not (found := replies.quoted(reply, texts)):
            self.chat.count("invented")
            return []
        number, (start, end) = found
        span = Span(passages[number].pieces[-1].paragraph, start, end)
        sureness, label = replies.confidence_in(reply), replies.label_in(reply)
        return [
            Answer(texts[number][start:end], sureness, passages[number].document, (span,), label)
        ]

    def _by_sentences(self, question: Question) -> list[Answer]:
        passages = question.passages
        sentences = [list(_sentences(passage)) for passage in passages]
        texts = [
            [" ".join(piece.readable()[a:b].split()) for piece, a, b in of_a_passage]
            for of_a_passage in sentences
        ]
        documents = list(zip(map(_title, passages), texts, strict=True))
        if (reply := self.chat.ask(prompts.for_sentences(question.text, documents))) is None:
            return []
        number = replies.number_in(reply, "document", len(passages))
        among = [] if number is None else sentences[number]
        first, last = (replies.number_in(reply, key, len(among)) for key in ("first", "last"))
        if number is None or first is None or last is None or first > last:
            self.chat.count("invented", reply.get("document") is not None)
            return []
        spans: dict[int | None, tuple[Piece, Span]] = {}
        for piece, start, end in among[first : last + 1]:
            start = spans[piece.paragraph][1].start if piece.paragraph in spans else start
            spans[piece.paragraph] = piece, Span(piece.paragraph, start, end)
        text = "".join(piece.text[span.start : span.end] for piece, span in spans.values())
        return [
            Answer(
                tidy(text) if self.recipe.decoding.tidy else text,
                replies.SURE,
                passages[number].document,
                tuple(span for _, span in spans.values()),
                replies.label_in(reply) if question.is_yes_no else None,
            )
        ]


def _title(passage: Passage) -> str:
    first = passage.pieces[0]
    return first.readable().strip() if first.paragraph is None and first.tokens else ""


def _sentences(passage: Passage) -> Iterator[tuple[Piece, int, int]]:
    """Of what extraction kept."""
    for piece in passage.pieces:
        if piece.paragraph is not None and piece.tokens:
            for found in SENTENCE.finditer(piece.readable(), 0, piece.ranges()[-1][1]):
                if found[0].strip():
                    yield piece, *found.span()
