"""From encoded questions to answers, with one model or an ensemble."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import paddle
import paddle.nn.functional as F
from paddle import Tensor

from dureader.corpus.parallel import chunked
from dureader.corpus.records import YESNO_LABELS, Record
from dureader.errors import DuReaderError, UsageError
from dureader.model.answers import Answer
from dureader.model.batch import make_batch, padded
from dureader.model.consensus import by_consensus
from dureader.model.decoding import Spans, best_spans, sampled_spans
from dureader.model.folder import Model
from dureader.model.runtime import default_buckets
from dureader.preprocess.cleaning import tidy
from dureader.preprocess.examples import Encoder, Example
from dureader.preprocess.passages import Passage
from dureader.preprocess.rank_prior import prior_of

# A span has the same text with and without a splitter at either end.
_SPANS_OF_ONE_ANSWER = 4


@dataclass
class Question:
    examples: list[Example]  # one to a model
    passages: list[Passage]
    ranked: bool
    is_yes_no: bool


def encode_question(encoders: Sequence[Encoder], record: Record, ranked: bool = True) -> Question:
    """Needs no network, so a worker can do it. The record must be extracted."""
    encoded = [encoder.encode(record, ranked) for encoder in encoders]
    examples = [item.example for item in encoded]
    return Question(examples, encoded[0].passages, ranked, record.question_type == "YES_NO")


class Answerer:
    """Several models' probabilities are averaged. The first model's settings decode them."""

    def __init__(
        self, models: Sequence[Model], prior: Sequence[float] | None = None, buckets: int = 0
    ) -> None:
        if len({_what_it_reads(model) for model in models}) > 1:
            raise UsageError(
                "the models of an ensemble must read the same passages: the same extraction, "
                "limits and tokenizer, and all with the rank feature or none"
            )
        self.models = models
        self.encoders = [model.encoder for model in models]
        self.recipe = models[0].config.recipe
        self.prior = models[0].config.decoding_prior if prior is None else prior
        self.buckets = buckets or default_buckets()

    def answer(self, questions: Sequence[Question], count: int = 1) -> list[list[Answer]]:
        """Up to `count` answers to each question, the best first; none where there is no text."""
        readable = [n for n, question in enumerate(questions) if question.passages]
        readable.sort(key=lambda n: -max(map(len, questions[n].examples[0].passages)))
        answers: list[list[Answer]] = [[] for _ in questions]
        for numbers in chunked(readable, self.recipe.training.batch_size):
            batch = [questions[n] for n in numbers]
            for n, found in zip(numbers, self._answer_batch(batch, count), strict=True):
                answers[n] = found
        return answers

    def distributions(self, questions: Sequence[Question]) -> tuple[Tensor, Tensor, Tensor, Tensor | None]:
        """Probabilities of starts and ends, their mask, and probabilities of the yes/no labels."""
        outputs = []
        for number, model in enumerate(self.models):
            batch = make_batch([question.examples[number] for question in questions], self.buckets)
            with paddle.no_grad():
                outputs.append(model.network(batch))
        start = _mean([output.start.exp() for output in outputs])
        end = _mean([output.end.exp() for output in outputs])
        labels = [F.softmax(output.yesno) for output in outputs if output.yesno is not None]
        return start, end, batch.mask, _mean(labels) if labels else None

    def decode(
        self, questions: Sequence[Question], start: Tensor, end: Tensor, mask: Tensor, count: int
    ) -> Spans:
        priors = [
            [prior_of(self.prior if q.ranked else [], rank) for rank in q.examples[0].ranks]
            for q in questions
        ]
        prior, decoding = paddle.to_tensor(padded(priors, np.float32)), self.recipe.decoding
        if decoding.consensus:
            return sampled_spans(start, end, mask, prior, decoding.max_a_len, decoding.consensus)
        spans = 1 if count == 1 else count * _SPANS_OF_ONE_ANSWER
        return best_spans(start, end, mask, prior, decoding.max_a_len, spans)

    def _answer_batch(self, questions: Sequence[Question], count: int) -> list[list[Answer]]:
        start, end, mask, yesno = self.distributions(questions)
        spans = self.decode(questions, start, end, mask, count)
        # The only copies to the host.
        places = paddle.stack([spans.passage, spans.start, spans.end], axis=-1).tolist()
        scores = spans.score.numpy()
        labels = None if yesno is None else yesno.argmax(-1).tolist()
        if np.isnan(scores).any():
            raise DuReaderError("the model gives scores that are not numbers; its weights are damaged")

        answers = []
        for n, question in enumerate(questions):
            label = YESNO_LABELS[labels[n]] if labels and question.is_yes_no else None
            found = [
                self._cut(question.passages[passage], first, last, score, label)
                for (passage, first, last), score in zip(places[n], scores[n].tolist(), strict=True)
                if score >= 0
            ]
            answers.append(_distinct(by_consensus(found) if self.recipe.decoding.consensus else found)[:count])
        return answers

    def _cut(self, passage: Passage, start: int, end: int, score: float, label: str | None) -> Answer:
        text, spans = passage.cut(start, end)
        text = tidy(text) if self.recipe.decoding.tidy else text
        return Answer(text, score, passage.document, spans, label)


def _distinct(answers: list[Answer]) -> list[Answer]:
    firsts: dict[object, Answer] = {}
    for answer in answers:
        firsts.setdefault((answer.document, answer.spans), answer)
    return list(firsts.values())


def _mean(tensors: list[Tensor]) -> Tensor:
    return paddle.add_n(tensors) / len(tensors) if tensors[1:] else tensors[0]


def _what_it_reads(model: Model) -> tuple[object, ...]:
    text = model.config.recipe.text
    tokenizer = getattr(model.vocabulary, "description", None)
    passages = text.extraction, text.max_p_len, text.top_k, text.clean, text.max_p_num
    return *passages, tokenizer, model.config.apply_prior
