"""From encoded questions to answers, with one model or an ensemble."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import paddle
import paddle.nn.functional as F
from paddle import Tensor

from dureader.baseline.batches import Batch, make_batch
from dureader.baseline.decoding import Spans, apply_rank_prior, best_spans, weigh_passages
from dureader.baseline.layers import IMPOSSIBLE
from dureader.baseline.passages import Passage
from dureader.baseline.rank_prior import prior_of
from dureader.data.records import YESNO_LABELS
from dureader.devices.runtime import default_buckets, paddle_in_use
from dureader.devices.threads import map_in_threads, parallel_batches
from dureader.errors import DuReaderError, UsageError
from dureader.extensions.cleaning import tidy
from dureader.extensions.consensus import expected_rouge, sampled_spans
from dureader.extensions.given import GIVEN, Prior
from dureader.extensions.heads import Output
from dureader.files.parallel import chunked
from dureader.models.model import Model
from dureader.readers.answers import Answer, Reading
from dureader.readers.protocol import Excerpt, Pointer, Pointing, as_record
from dureader.readers.questions import Question, questions_of

# A span has the same text with and without a splitter at either end.
_SPANS_OF_ONE_ANSWER = 4
_SPANS_OF_AN_EXCERPT = 10


class NetworkAnswerer:
    """Several models' log-probabilities are averaged. The first model's settings decode them."""

    threads, seconds = 0, 0.0

    def __init__(
        self, models: Sequence[Model], prior: Prior | None = None, buckets: int = 0
    ) -> None:
        if len({_what_it_reads(model) for model in models}) > 1:
            raise UsageError(
                "the models of an ensemble must read the same passages: the same extraction, "
                "limits and tokenizer, and all with the rank feature or none"
            )
        self.models = models
        self.config = models[0].config
        self.recipe = self.config.recipe
        self.strings_are_contexts = self.config.strings_are_contexts
        self.section_calibration = self.config.section_calibration
        self.prior = self.config.decoding_prior if prior is None else prior
        is_given = self.prior == GIVEN
        self.vectorizers = [replace(model.vectorizer, given_prior=is_given) for model in models]
        self.buckets = buckets or default_buckets()

    def threshold(self, min_confidence: float | None = None) -> float:
        stored = self.config.calibration.threshold if self.config.calibration else 0.0
        return stored if min_confidence is None else min_confidence

    def answer(self, questions: Sequence[Question], count: int = 1) -> list[Reading]:
        readable = [n for n, question in enumerate(questions) if question.passages]
        readable.sort(key=lambda n: -max(map(len, questions[n].examples[0].passages)))
        # Together the threads hold one batch, so they need no more memory than it does.
        size = self.recipe.training.batch_size
        threads = min(parallel_batches(), size)
        batches = list(chunked((questions[n] for n in readable), size // threads))
        with paddle_in_use:
            found = map_in_threads(partial(self._answer_batch, count=count), batches, threads)
        answers = dict(zip(readable, chain.from_iterable(found), strict=True))
        return [answers.get(n, Reading([])) for n in range(len(questions))]

    def point(self, question: str, plain_question: str, excerpts: Sequence[Excerpt]) -> Pointing:
        """Each is read alone, so that each gets a confidence of its own."""
        numbers = [number for number, excerpt in enumerate(excerpts) if excerpt.is_promising]
        with_type = self.recipe.network.yesno_head
        records = [as_record(plain_question, excerpts[number], with_type) for number in numbers]
        pointers = [
            Pointer(number, body[0].start, body[-1].end, answer.score, answer.confidence)
            for number, answers in zip(numbers, self.answers_to(records), strict=True)
            for answer in answers
            if (body := [span for span in answer.spans if span.paragraph is not None])
        ]
        return Pointing(pointers, is_final=False)

    def answers_to(self, records: list[dict[str, Any]]) -> list[list[Answer]]:
        questions = [question for _, question in questions_of(self.vectorizers, records, False)]
        return [reading.answers for reading in self.answer(questions, _SPANS_OF_AN_EXCERPT)]

    def reword(self, question: str) -> list[str]:
        return []

    def scores(self, questions: Sequence[Question]) -> tuple[Output, Batch]:
        """The mean output of the models, and the batch of the last."""
        outputs = []
        for number, model in enumerate(self.models):
            batch = make_batch([question.examples[number] for question in questions], self.buckets)
            with paddle.no_grad():
                outputs.append(model.network(batch))
        start = _mean([output.start for output in outputs])
        end = _mean([output.end for output in outputs])
        labels = [output.yesno for output in outputs if output.yesno is not None]
        logits = [output.answerable for output in outputs if output.answerable is not None]
        return Output(start, end, yesno=_mean(labels), answerable=_mean(logits)), batch

    def decode(
        self, questions: Sequence[Question], output: Output, batch: Batch, count: int
    ) -> Spans:
        """The samples for a consensus, if it is wanted, and then the likeliest spans."""
        start = self._with_prior(output.start, questions)
        mask, decoding = batch.may_start, self.recipe.decoding
        wanted = 1 if count == 1 else count * _SPANS_OF_ONE_ANSWER
        best = best_spans(start, output.end, mask, decoding.max_a_len, wanted)
        if not decoding.consensus:
            return best
        samples = sampled_spans(start, output.end, mask, decoding.max_a_len, decoding.consensus)
        pairs = zip(vars(samples).values(), vars(best).values(), strict=True)
        return Spans(*(paddle.concat(pair, axis=1) for pair in pairs))

    def _with_prior(self, start: Tensor, questions: Sequence[Question]) -> Tensor:
        ranks = [question.examples[0].ranks for question in questions]
        if self.prior != GIVEN:
            return apply_rank_prior(start, self.prior if questions[0].ranked else [], ranks)
        pairs = zip(questions, ranks, strict=True)
        return weigh_passages(
            start, [[prior_of(q.priors or [], r) for r in read] for q, read in pairs]
        )

    def _answer_batch(self, questions: Sequence[Question], count: int) -> list[Reading]:
        output, batch = self.scores(questions)
        spans = self.decode(questions, output, batch, count)
        # The only copies to the host.
        places = paddle.stack([spans.passage, spans.start, spans.end], axis=-1).tolist()
        scores = spans.score.numpy()
        labels = None if output.yesno is None else output.yesno.argmax(-1).tolist()
        chances = None if output.answerable is None else F.sigmoid(output.answerable).tolist()
        if np.isnan(scores).any():
            raise DuReaderError(
                "the model gives scores that are not numbers; its weights are damaged"
            )

        readings = []
        for n, question in enumerate(questions):
            found = [
                self._cut(question.passages[passage], first, last, math.exp(min(score, 0)))
                for (passage, first, last), score in zip(places[n], scores[n].tolist(), strict=True)
                if score > IMPOSSIBLE / 2
            ]
            if samples := self.recipe.decoding.consensus:
                # A sure model draws few distinct spans, so the likeliest fill the list.
                fill = [replace(answer, score=0.0) for answer in found[samples:]]
                found = _by_consensus(found[:samples]) + fill
            label = YESNO_LABELS[labels[n]] if labels and question.is_yes_no else None
            answerable = chances[n] if chances else 1.0
            answers = [self._finish(a, label, answerable) for a in _distinct(found)[:count]]
            readings.append(Reading(answers, answerable))
        return readings

    def _cut(self, passage: Passage, start: int, end: int, score: float) -> Answer:
        text, spans = passage.cut(start, end)
        text = tidy(text) if self.recipe.decoding.tidy and not passage.is_context else text
        return Answer(text, score, passage.document, spans)

    def _finish(self, answer: Answer, label: str | None, answerable: float) -> Answer:
        score, calibration = answer.score * answerable, self.config.calibration
        confidence = calibration.confidence(answerable, score) if calibration else score
        label = label and (self.config.yesno_label or label)
        return replace(answer, score=score, yesno=label, confidence=confidence)


def _by_consensus(samples: list[Answer]) -> list[Answer]:
    samples = [sample for sample in samples if sample.text] or samples
    scores = expected_rouge([sample.text for sample in samples])
    scored = [replace(sample, score=score) for sample, score in zip(samples, scores, strict=True)]
    return sorted(scored, key=lambda answer: -answer.score)


def _distinct(answers: list[Answer]) -> list[Answer]:
    firsts: dict[object, Answer] = {}
    for answer in answers:
        # A lone splitter is no answer, unless it is the model's best.
        if answer.spans or not firsts:
            firsts.setdefault((answer.document, answer.spans), answer)
    return list(firsts.values())


def _mean(tensors: list[Tensor]) -> Tensor | None:
    return paddle.add_n(tensors) / len(tensors) if tensors[1:] else next(iter(tensors), None)


def _what_it_reads(model: Model) -> tuple[object, ...]:
    text = model.config.recipe.text
    tokenizer = getattr(model.vocabulary, "description", None)
    passages = text.extraction, text.max_p_len, text.top_k, text.clean, text.max_p_num
    return *passages, tokenizer, model.config.recipe.sees_rank, model.config.bare_contexts
