"""Answers records with a chat model, after the usual extraction."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from dureader.baseline.passages import Passage, Piece, Span
from dureader.baseline.vocabulary import Vocabulary
from dureader.errors import QuestionFailed
from dureader.extensions.cleaning import tidy
from dureader.extensions.examples import Context
from dureader.extensions.language.paragraphs import SENTENCE
from dureader.files.parallel import in_threads
from dureader.files.terminal import printable
from dureader.models.calibration import SectionCalibration
from dureader.models.recipes import Recipe
from dureader.models.vectorizer import Vectorizer
from dureader.readers.answers import Answer, Reading
from dureader.readers.chat import prompts, replies
from dureader.readers.chat.client import ChatModel
from dureader.readers.pointing import Excerpt, Pointer, Pointing
from dureader.readers.protocol import REQUESTS
from dureader.readers.questions import Question

log = logging.getLogger(__name__)

_MOST_CALLS = 4  # three, and one for a reply that cannot be used
_MOST_WORDINGS = 3
_LONGEST_QUESTION = 2000  # characters
_RECIPE = Recipe("chat").override(extraction="fill", clean=True, max_q_len=200, tidy=True)


class ChatAnswerer:
    strings_are_contexts = True
    section_calibration: SectionCalibration | None = None

    def __init__(
        self,
        name: str,
        settings: dict[str, Any],
        cache_dir: Path | None = None,
        requests: int = REQUESTS,
    ) -> None:
        """`name` is `chat:MODEL`, and `settings` override how the text is extracted."""
        self.chat = ChatModel(name.partition(":")[2], cache_dir)
        self.recipe = _RECIPE.override(**settings | {"batch_size": 4 * requests})
        self.threads, self.seconds = requests, _MOST_CALLS * self.chat.server.seconds
        self.vectorizers = [Vectorizer(self.recipe.text, Vocabulary([]))]

    def threshold(self, min_confidence: float | None = None) -> float:
        return replies.THRESHOLD if min_confidence is None else min_confidence

    def answer(self, questions: Sequence[Question], count: int = 1) -> list[Reading]:
        """One answer to each, whatever the `count`."""
        return list(in_threads(self._reading, questions, self.threads))

    def point(self, question: str, plain_question: str, excerpts: Sequence[Excerpt]) -> Pointing:
        sections = [(excerpt.title, excerpt.text) for excerpt in excerpts]
        return Pointing(self._quoted(_shortened(question), sections) if sections else [], True)

    def reword(self, question: str) -> list[str]:
        given = self.chat.ask(prompts.for_rewording(_shortened(question)), None).get("queries")
        given = given if isinstance(given, list) else [given]
        return [query for query in given if isinstance(query, str) and query.strip()][
            :_MOST_WORDINGS
        ]

    def _quoted(self, question: str, sections: list[tuple[str, str]]) -> list[Pointer]:
        reply = self.chat.ask(prompts.for_a_quote(question, sections), "section")
        if replies.declines(reply):
            return []
        if not (found := replies.quoted(reply, [text for _, text in sections])):
            self.chat.count("invented")
            log.warning("the model's quote is not in the section that it names, so it is no answer")
            return []
        sureness = replies.confidence_in(reply)
        return [Pointer(found[0], *found[1], sureness, sureness, replies.label_in(reply))]

    def _reading(self, question: Question) -> Reading:
        try:
            return Reading(self._answers(question))
        except QuestionFailed as error:
            return Reading([], failure=error)

    def _answers(self, question: Question) -> list[Answer]:
        if not question.passages:
            return []
        if all(isinstance(passage, Context) for passage in question.passages):
            return self._by_a_quote(question)
        return self._by_sentences(question)

    def _by_a_quote(self, question: Question) -> list[Answer]:
        sections = [(_title(passage), passage.pieces[-1].text) for passage in question.passages]
        answers = []
        for number, start, end, score, _, label in self._quoted(question.text, sections):
            passage = question.passages[number]
            span = Span(passage.pieces[-1].paragraph, start, end)
            answers.append(
                Answer(sections[number][1][start:end], score, passage.document, (span,), label)
            )
        return answers

    def _by_sentences(self, question: Question) -> list[Answer]:
        passages = question.passages
        sentences = [list(_sentences(passage)) for passage in passages]
        texts = [
            [" ".join(piece.readable()[a:b].split()) for piece, a, b in of_a_passage]
            for of_a_passage in sentences
        ]
        documents = list(zip(map(_title, passages), texts, strict=True))
        reply = self.chat.ask(prompts.for_sentences(question.text, documents), "document")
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


def _shortened(question: str) -> str:
    return printable(question)[-_LONGEST_QUESTION:]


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
