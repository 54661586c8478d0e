"""From encoded questions to answers, with one model or an ensemble."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice, takewhile
from typing import Any

import numpy as np
import paddle
import paddle.nn.functional as F
from paddle import Tensor

from dureader.baseline.batches import Batch, make_batch
from dureader.baseline.decoding import Spans, apply_rank_prior, best_spans, weigh_passages
from dureader.baseline.layers import IMPOSSIBLE, masked
from dureader.baseline.loss import span_labels, span_loss
from dureader.baseline.rank_prior import prior_of
from dureader.data.records import YESNO_LABELS
from dureader.devices.runtime import default_buckets, on_gpu, paddle_in_use
from dureader.devices.threads import map_in_threads, parallel_batches
from dureader.errors import DuReaderError, UsageError
from dureader.extensions.alternatives import Place, SpanSearch, overlap
from dureader.extensions.cleaning import tidy
from dureader.extensions.consensus import expected_rouge, sampled_spans
from dureader.extensions.given import GIVEN, Prior
from dureader.extensions.heads import Output
from dureader.files.parallel import ahead, chunked
from dureader.models.ensembles import joint_config
from dureader.models.model import Model
from dureader.readers.answers import Answer, Reading
from dureader.readers.protocol import Excerpt, Pointer, Pointing, as_record
from dureader.readers.questions import Question, questions_of

# A span has the same text with and without a splitter at either end.
_SPANS_OF_ONE_ANSWER = 4
_SPANS_OF_AN_EXCERPT = 10
_TRIES = 50  # spans that are looked at, for each different answer


class NetworkAnswerer:
    """Several models' log-probabilities are averaged."""

    threads, seconds = 0, 0.0

    def __init__(
        self, models: Sequence[Model], prior: Prior | None = None, buckets: int = 0
    ) -> None:
        self.models = models
        self.config = joint_config([model.config for model in models], prior is not None)
        if len({_tokenizer_of(model) for model in models}) > 1:
            raise UsageError("the models of the ensemble differ in --encoder, so in their tokens")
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

    def answer(
        self, questions: Sequence[Question], count: int = 1, may_overlap: bool = False
    ) -> list[Reading]:
        """Unless they `may_overlap`, a question's answers are different ones."""
        readable = [n for n, question in enumerate(questions) if question.passages]
        readable.sort(key=lambda n: -max(map(len, questions[n].examples[0].passages)))
        # Together the threads hold one batch, so they need no more memory than it does.
        size = self.recipe.training.batch_size
        threads = min(parallel_batches(), size)
        batches = list(chunked((questions[n] for n in readable), size // threads))
        work = partial(self._answer_batch, count=count, may_overlap=may_overlap)
        with paddle_in_use:
            if on_gpu():  # the host lays out the next batch while the card works
                found = list(map(work, batches, ahead(self._batches, batches)))
            else:
                found = map_in_threads(lambda own: work(own, self._batches(own)), batches, threads)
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
        readings = self.answer(questions, _SPANS_OF_AN_EXCERPT, may_overlap=True)
        return [reading.answers for reading in readings]

    def reword(self, question: str) -> list[str]:
        return []

    def _batches(self, questions: Sequence[Question]) -> list[Batch]:
        """One for each model."""
        examples = zip(*(question.examples for question in questions), strict=True)
        return [make_batch(of_a_model, self.buckets) for of_a_model in examples]

    def scores(
        self, questions: Sequence[Question], batches: list[Batch] | None = None
    ) -> tuple[Output, Batch]:
        """The mean output of the models, and the batch of the first."""
        batches = batches or self._batches(questions)
        with paddle.no_grad():
            outputs = [m.network(batch) for m, batch in zip(self.models, batches, strict=True)]
        start = _mean([output.start for output in outputs])
        end = _mean([output.end for output in outputs])
        labels = [output.yesno for output in outputs if output.yesno is not None]
        logits = [output.answerable for output in outputs if output.answerable is not None]
        return Output(start, end, yesno=_mean(labels), answerable=_mean(logits)), batches[0]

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

    def _answer_batch(
        self, questions: Sequence[Question], batches: list[Batch], count: int, may_overlap: bool
    ) -> list[Reading]:
        output, batch = self.scores(questions, batches)
        spans = self.decode(questions, output, batch, count if may_overlap else 1)
        # The only copies to the host.
        places = paddle.stack([spans.passage, spans.start, spans.end], axis=-1).tolist()
        scores = spans.score.numpy()
        labels = None if output.yesno is None else output.yesno.argmax(-1).tolist()
        chances = None if output.answerable is None else F.sigmoid(output.answerable).tolist()
        losses = None
        if any(example.targets for example in batch.examples):
            losses = span_loss(output.start, output.end, span_labels(batch)).tolist()
        grids = None
        if count > 1 and not may_overlap:
            tensors = output.start, self._with_prior(output.start, questions), output.end
            grids = np.stack([masked(tensor, batch.may_start).numpy() for tensor in tensors], 1)
        if np.isnan(scores).any():
            raise DuReaderError(
                "the model gives scores that are not numbers; its weights are damaged"
            )

        readings = []
        for n, question in enumerate(questions):
            found = [
                (tuple(place), self._cut(question, place, score))
                for place, score in zip(places[n], scores[n].tolist(), strict=True)
                if score > IMPOSSIBLE / 2
            ]
            if samples := self.recipe.decoding.consensus:
                # A sure model draws few distinct spans, so the likeliest fill the list.
                fill = [(place, replace(answer, score=0.0)) for place, answer in found[samples:]]
                found = _by_consensus(found[:samples]) + fill
            answers, documents = _distinct([answer for _, answer in found])[:count], {}
            if grids is not None:
                plain, start, end = grids[n, :, : len(question.passages)]
                before, after = (
                    SpanSearch(own, end, self.recipe.decoding.max_a_len) for own in (plain, start)
                )
                shares = zip(
                    before.of_passages().tolist(), after.of_passages().tolist(), strict=True
                )
                documents = dict(zip(question.examples[0].ranks, shares, strict=True))
                answers = self._different(question, found, after, count)
            label = YESNO_LABELS[labels[n]] if labels and question.is_yes_no else None
            answerable = chances[n] if chances else 1.0
            answers = [self._finish(answer, label, answerable) for answer in answers]
            loss = losses[n] if losses and question.examples[0].targets else None
            readings.append(Reading(answers, answerable, None, documents, loss))
        return readings

    def _different(
        self, question: Question, found: list[tuple[Place, Answer]], search: SpanSearch, count: int
    ) -> list[Answer]:
        """The best of those `found`, and then the likeliest that say something else."""
        share = 0.0 if self.recipe.decoding.consensus else 1.0  # no sample agreed with them
        further = (
            (
                place,
                replace(answer := self._cut(question, place, score), score=answer.score * share),
            )
            for place, score in takewhile(lambda pair: pair[1] > IMPOSSIBLE / 2, search)
        )
        kept: list[Answer] = []
        for place, new in chain(found, islice(further, _TRIES * count)):
            is_repeated = any(new.text == old.text for old in kept)
            overlaps = (
                overlap(new.spans, old.spans) for old in kept if old.document == new.document
            )
            if not kept or (new.text and not is_repeated and max(overlaps, default=0) <= 0.5):
                kept.append(new)
            if len(kept) == count:
                break
            if is_repeated or kept[-1] is new:
                search.rule_out(place)
        return kept

    def _cut(self, question: Question, place: Place, log_probability: float) -> Answer:
        number, start, end = place
        passage, score = question.passages[number], math.exp(min(log_probability, 0))
        text, spans = passage.cut(start, end)
        text = tidy(text) if self.recipe.decoding.tidy and not passage.is_context else text
        return Answer(text, score, passage.document, spans)

    def _finish(self, answer: Answer, label: str | None, answerable: float) -> Answer:
        score, calibration = answer.score * answerable, self.config.calibration
        confidence = calibration.confidence(answerable, score) if calibration else score
        label = label and (self.config.yesno_label or label)
        return replace(answer, score=score, yesno=label, confidence=confidence)


def _by_consensus(samples: list[tuple[Place, Answer]]) -> list[tuple[Place, Answer]]:
    samples = [(place, sample) for place, sample in samples if sample.text] or samples
    scores = expected_rouge([sample.text for _, sample in samples])
    scored = [(p, replace(a, score=score)) for (p, a), score in zip(samples, scores, strict=True)]
    return sorted(scored, key=lambda pair: -pair[1].score)


def _distinct(answers: list[Answer]) -> list[Answer]:
    firsts: dict[object, Answer] = {}
    for answer in answers:
        # A lone splitter is no answer, unless it is the model's best.
        if answer.spans or not firsts:
            firsts.setdefault((answer.document, answer.spans), answer)
    return list(firsts.values())


def _mean(tensors: list[Tensor]) -> Tensor | None:
    return paddle.add_n(tensors) / len(tensors) if tensors[1:] else next(iter(tensors), None)


def _tokenizer_of(model: Model) -> tuple[object, bool]:
    return getattr(model.vocabulary, "description", None), model.config.bare_contexts
