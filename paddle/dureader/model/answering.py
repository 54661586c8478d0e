"""From encoded questions to answers, with one model or an ensemble."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain

import numpy as np
import paddle
from paddle import Tensor

from dureader.corpus.parallel import chunked
from dureader.corpus.records import YESNO_LABELS, Record
from dureader.devices.runtime import default_buckets
from dureader.devices.threads import map_in_threads, parallel_batches
from dureader.encoding.examples import Example, Vectorizer
from dureader.encoding.passages import Passage
from dureader.errors import DuReaderError, UsageError
from dureader.model.answers import Answer
from dureader.model.consensus import by_consensus
from dureader.model.decoding import Spans, best_spans, sampled_spans
from dureader.model.folder import Model
from dureader.model.network import Output
from dureader.networks.batch import make_batch, padded
from dureader.networks.layers import IMPOSSIBLE
from dureader.preprocess.cleaning import tidy
from dureader.preprocess.rank_prior import prior_of

# A span has the same text with and without a splitter at either end.
_SPANS_OF_ONE_ANSWER = 4


@dataclass
class Question:
    examples: list[Example]  # one to a model
    passages: list[Passage]
    ranked: bool
    is_yes_no: bool


def encode_question(
    vectorizers: Sequence[Vectorizer], record: Record, ranked: bool = True
) -> Question:
    """Needs no network, so a worker can do it. The record must be extracted."""
    encoded = [vectorizer.encode(record, ranked) for vectorizer in vectorizers]
    examples = [item.example for item in encoded]
    return Question(examples, encoded[0].passages, ranked, record.question_type == "YES_NO")


class Answerer:
    """Several models' log-probabilities are averaged. The first model's settings decode them."""

    def __init__(
        self, models: Sequence[Model], prior: Sequence[float] | None = None, buckets: int = 0
    ) -> None:
        if len({_what_it_reads(model) for model in models}) > 1:
            raise UsageError(
                "the models of an ensemble must read the same passages: the same extraction, "
                "limits and tokenizer, and all with the rank feature or none"
            )
        self.models = models
        self.vectorizers = [model.vectorizer for model in models]
        self.recipe = models[0].config.recipe
        self.prior = models[0].config.decoding_prior if prior is None else prior
        self.buckets = buckets or default_buckets()

    def answer(self, questions: Sequence[Question], count: int = 1) -> list[list[Answer]]:
        """Up to `count` answers to each question, the best first; none where there is no text."""
        readable = [n for n, question in enumerate(questions) if question.passages]
        readable.sort(key=lambda n: -max(map(len, questions[n].examples[0].passages)))
        # Together the threads hold one batch, so they need no more memory than it does.
        size = self.recipe.training.batch_size
        threads = min(parallel_batches(), size)
        batches = list(chunked((questions[n] for n in readable), size // threads))
        found = map_in_threads(partial(self._answer_batch, count=count), batches, threads)
        answers = dict(zip(readable, chain.from_iterable(found), strict=True))
        return [answers.get(n, []) for n in range(len(questions))]

    def scores(self, questions: Sequence[Question]) -> tuple[Output, Tensor]:
        """The mean output of the models, and the mask of real tokens."""
        outputs = []
        for number, model in enumerate(self.models):
            batch = make_batch([question.examples[number] for question in questions], self.buckets)
            with paddle.no_grad():
                outputs.append(model.network(batch))
        start, end = _mean([own.start for own in outputs]), _mean([own.end for own in outputs])
        labels = [output.yesno for output in outputs if output.yesno is not None]
        return Output(start, end, yesno=_mean(labels) if labels else None), batch.mask

    def decode(
        self, questions: Sequence[Question], output: Output, mask: Tensor, count: int
    ) -> Spans:
        """The samples for a consensus, if it is wanted, and then the likeliest spans."""
        priors = [
            [prior_of(self.prior if q.ranked else [], rank) for rank in q.examples[0].ranks]
            for q in questions
        ]
        logarithms = np.log(np.maximum(padded(priors, np.float64), 1e-300)).astype(np.float32)
        start, decoding = (
            output.start + paddle.to_tensor(logarithms[:, :, None]),
            self.recipe.decoding,
        )
        wanted = 1 if count == 1 else count * _SPANS_OF_ONE_ANSWER
        best = best_spans(start, output.end, mask, decoding.max_a_len, wanted)
        if not decoding.consensus:
            return best
        samples = sampled_spans(start, output.end, mask, decoding.max_a_len, decoding.consensus)
        pairs = zip(vars(samples).values(), vars(best).values(), strict=True)
        return Spans(*(paddle.concat(pair, axis=1) for pair in pairs))

    def _answer_batch(self, questions: Sequence[Question], count: int) -> list[list[Answer]]:
        output, mask = self.scores(questions)
        spans = self.decode(questions, output, mask, count)
        # The only copies to the host.
        places = paddle.stack([spans.passage, spans.start, spans.end], axis=-1).tolist()
        scores = spans.score.numpy()
        labels = None if output.yesno is None else output.yesno.argmax(-1).tolist()
        if np.isnan(scores).any():
            raise DuReaderError(
                "the model gives scores that are not numbers; its weights are damaged"
            )

        answers = []
        for n, question in enumerate(questions):
            label = YESNO_LABELS[labels[n]] if labels and question.is_yes_no else None
            found = [
                self._cut(question.passages[passage], first, last, math.exp(min(score, 0)), label)
                for (passage, first, last), score in zip(places[n], scores[n].tolist(), strict=True)
                if score > IMPOSSIBLE / 2
            ]
            if samples := self.recipe.decoding.consensus:
                # A sure model draws few distinct spans, so the likeliest fill the list.
                found = by_consensus(found[:samples]) + [
                    replace(a, score=0.0) for a in found[samples:]
                ]
            answers.append(_distinct(found)[:count])
        return answers

    def _cut(
        self, passage: Passage, start: int, end: int, score: float, label: str | None
    ) -> Answer:
        text, spans = passage.cut(start, end)
        text = tidy(text) if self.recipe.decoding.tidy else text
        return Answer(text, score, passage.document, spans, label)


def _distinct(answers: list[Answer]) -> list[Answer]:
    firsts: dict[object, Answer] = {}
    for answer in answers:
        if (
            answer.spans or not firsts
        ):  # a lone splitter is no answer, unless it is the model's best
            firsts.setdefault((answer.document, answer.spans), answer)
    return list(firsts.values())


def _mean(tensors: list[Tensor]) -> Tensor:
    return paddle.add_n(tensors) / len(tensors) if tensors[1:] else tensors[0]


def _what_it_reads(model: Model) -> tuple[object, ...]:
    text = model.config.recipe.text
    tokenizer = getattr(model.vocabulary, "description", None)
    passages = text.extraction, text.max_p_len, text.top_k, text.clean, text.max_p_num
    return *passages, tokenizer, model.config.apply_prior
