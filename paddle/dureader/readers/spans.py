"""From the spans that a network finds to answers. It needs no Paddle."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from dureader.baseline.passages import Passage
from dureader.baseline.rank_prior import prior_of
from dureader.data.records import YESNO_LABELS
from dureader.errors import DuReaderError
from dureader.extensions.examples import Context
from dureader.models.config import Config
from dureader.models.recipes import GIVEN, Prior
from dureader.models.vectorizer import Vectorizer
from dureader.readers.answers import Answer, Reading
from dureader.readers.questions import Question

if TYPE_CHECKING:
    from dureader.readers.pointing import Excerpt, Pointing

Place = tuple[int, int, int]  # a passage, and the first and last token

NO_SPAN = -5e8  # a lower score is of padding
# A span has the same text with and without a splitter at either end.
_SPANS_OF_ONE_ANSWER = 4


class Decoded(NamedTuple):
    """What a network gives for one question. Samples for a consensus precede the best spans."""

    places: list[Place]
    scores: np.ndarray  # their logarithms
    yesno: int | None = None
    answerable: float = 1.0
    loss: float | None = None
    grids: np.ndarray | None = None  # [2, passages, tokens]: starts before the prior, and ends


class SpanAnswerer:
    """A subclass runs the network."""

    threads, seconds = 0, 0.0

    def __init__(self, config: Config, vectorizers: list[Vectorizer], prior: Prior | None) -> None:
        self.config, self.recipe = config, config.recipe
        self.strings_are_contexts = config.strings_are_contexts
        self.section_calibration = config.section_calibration
        self.prior = config.decoding_prior if prior is None else prior
        self.vectorizers = [replace(own, given_prior=self.prior == GIVEN) for own in vectorizers]

    def run(self, questions: Sequence[Question], count: int, with_grids: bool) -> list[Decoded]:
        """Every question has a passage."""
        raise NotImplementedError

    def threshold(self, min_confidence: float | None = None) -> float:
        stored = self.config.calibration.threshold if self.config.calibration else 0.0
        return stored if min_confidence is None else min_confidence

    def answer(
        self, questions: Sequence[Question], count: int = 1, may_overlap: bool = False
    ) -> list[Reading]:
        """Unless they `may_overlap`, a question's answers are different ones."""
        readable = [n for n, question in enumerate(questions) if question.passages]
        readable.sort(key=lambda n: -max(map(len, questions[n].examples[0].passages)))
        spans = count * _SPANS_OF_ONE_ANSWER if may_overlap else 1
        found = self.run([questions[n] for n in readable], spans, count > 1 and not may_overlap)
        readings = [Reading([]) for _ in questions]
        for number, decoded in zip(readable, found, strict=True):
            readings[number] = self._reading(questions[number], decoded, count)
        return readings

    def point(
        self, question: str, plain_question: str, excerpts: "Sequence[Excerpt]"
    ) -> "Pointing":
        from dureader.readers.pointing import point_with

        return point_with(self, plain_question, excerpts)

    def reword(self, question: str) -> list[str]:
        return []

    def weights_of(self, question: Question) -> list[float]:
        """The prior of each of its passages."""
        prior = question.priors or [] if self.prior == GIVEN else self.prior * question.ranked
        return [prior_of(prior, rank) for rank in question.examples[0].ranks]

    def cut(self, passages: list[Passage], place: Place, log_probability: float) -> Answer:
        passage = passages[place[0]]
        text, spans = passage.cut(*place[1:])
        if self.recipe.decoding.tidy and not isinstance(passage, Context):
            from dureader.extensions.cleaning import tidy

            text = tidy(text)
        return Answer(text, math.exp(min(log_probability, 0)), passage.document, spans)

    def _reading(self, question: Question, decoded: Decoded, count: int) -> Reading:
        if np.isnan(decoded.scores).any():
            raise DuReaderError(
                "the model gives scores that are not numbers; its weights are damaged"
            )
        found = [
            (place, self.cut(question.passages, place, score))
            for place, score in zip(decoded.places, decoded.scores.tolist(), strict=True)
            if score > NO_SPAN
        ]
        reading = Reading([], decoded.answerable, loss=decoded.loss)
        if self.recipe.decoding.consensus or decoded.grids is not None:
            from dureader.readers import alternatives
        if samples := self.recipe.decoding.consensus:
            found = alternatives.by_consensus(found, samples)
        answers = _distinct([answer for _, answer in found])[:count]
        if decoded.grids is not None:
            answers, reading.documents = alternatives.of(
                self, question, found, decoded.grids, count
            )
        label = None
        if decoded.yesno is not None and question.is_yes_no:
            label = self.config.yesno_label or YESNO_LABELS[decoded.yesno]
        for answer in answers:
            score, calibration = answer.score * decoded.answerable, self.config.calibration
            confidence = calibration.confidence(decoded.answerable, score) if calibration else score
            reading.answers.append(replace(answer, score=score, yesno=label, confidence=confidence))
        return reading


def _distinct(answers: list[Answer]) -> list[Answer]:
    firsts: dict[object, Answer] = {}
    for answer in answers:
        # A lone splitter is no answer, unless it is the model's best.
        if answer.spans or not firsts:
            firsts.setdefault((answer.document, answer.spans), answer)
    return list(firsts.values())
