"""What else a model could have answered: other spans, and each document's probability.

These run on the host, on one question's log-probabilities: [passages, tokens].
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice, takewhile

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from rapidfuzz.distance import LCSseq
from rapidfuzz.process import cdist

from dureader.baseline.passages import Span
from dureader.readers.answers import Answer
from dureader.readers.questions import Question
from dureader.readers.spans import NO_SPAN, Place, SpanAnswerer
from dureader.scoring.metrics import GAMMA, squeeze

Found = list[tuple[Place, Answer]]

_TRIES = 50  # spans that are looked at, for each different answer


def by_consensus(found: Found, samples: int) -> Found:
    """The first are the `samples`. A sure model draws few distinct ones, so the rest stay."""
    drawn = [(place, answer) for place, answer in found[:samples] if answer.text] or found[:samples]
    scores = expected_rouge([answer.text for _, answer in drawn])
    scored = [(p, replace(a, score=score)) for (p, a), score in zip(drawn, scores, strict=True)]
    scored.sort(key=lambda pair: -pair[1].score)
    return scored + [(place, replace(answer, score=0.0)) for place, answer in found[samples:]]


def of(
    reader: SpanAnswerer, question: Question, found: Found, grids: np.ndarray, count: int
) -> tuple[list[Answer], dict[int, tuple[float, float]]]:
    """Different answers: the best of those `found`, and then the likeliest that say something
    else. Also each document's probability before and after the prior."""
    decoding, (start, end) = reader.recipe.decoding, grids[:, : len(question.passages)]
    search = SpanSearch(start, end, decoding.max_a_len)
    before, weights = search.of_passages(), np.array(reader.weights_of(question))
    search.scores += np.log(np.maximum(weights, 1e-300))[:, None, None]
    shares = zip(before.tolist(), search.of_passages().tolist(), strict=True)

    def further() -> Iterator[tuple[Place, Answer]]:
        for place, score in takewhile(lambda pair: pair[1] > NO_SPAN, search):
            answer = reader.cut(question.passages, place, score)
            yield place, replace(answer, score=0.0) if decoding.consensus else answer

    kept: list[Answer] = []
    for place, new in chain(found, islice(further(), _TRIES * count)):
        is_repeated = any(new.text == old.text for old in kept)
        overlaps = (overlap(new.spans, old.spans) for old in kept if old.document == new.document)
        if not kept or (new.text and not is_repeated and max(overlaps, default=0) <= 0.5):
            kept.append(new)
        if len(kept) == count:
            break
        if is_repeated or kept[-1] is new:
            search.rule_out(place)
    return kept, dict(zip(question.examples[0].ranks, shares, strict=True))


class SpanSearch:
    """Gives the likeliest span that is left, again and again."""

    def __init__(self, start: np.ndarray, end: np.ndarray, limit: int) -> None:
        limit = min(limit, start.shape[1])
        ends = np.pad(end, [(0, 0), (0, limit - 1)], constant_values=-np.inf)
        # [passages, first token, length - 1]
        self.scores = start[:, :, None] + sliding_window_view(ends, limit, axis=1)

    def __iter__(self) -> Iterator[tuple[Place, float]]:
        while True:
            cell = np.unravel_index(self.scores.argmax(), self.scores.shape)
            passage, first, steps = map(int, cell)
            score, self.scores[cell] = float(self.scores[cell]), -np.inf
            yield (passage, first, first + steps), score

    def rule_out(self, place: Place) -> None:
        """The spans that overlap it by more than half of the shorter."""
        passage, first, last = place
        lengths = np.arange(1, self.scores.shape[2] + 1)
        near = slice(max(first - len(lengths), 0), last + 1)
        firsts = np.arange(self.scores.shape[1])[near, None]
        shared = np.minimum(firsts + lengths, last + 1) - np.maximum(firsts, first)
        self.scores[passage, near][2 * shared > np.minimum(lengths, last + 1 - first)] = -np.inf

    def of_passages(self) -> np.ndarray:
        """The probability of each passage: that of all its spans."""
        odds = np.exp(self.scores - self.scores.max()).sum((1, 2), dtype=np.float64)
        return np.asarray(odds / odds.sum())


def overlap(first: Sequence[Span], second: Sequence[Span]) -> float:
    """Of two answers in one document, as a share of the shorter one's characters."""
    shared = sum(
        max(min(a.end, b.end) - max(a.start, b.start), 0)
        for a in first
        for b in second
        if a.paragraph == b.paragraph
    )
    shorter = min(sum(span.end - span.start for span in spans) for spans in (first, second))
    return shared / max(shorter, 1)


def expected_rouge(samples: list[str]) -> list[float]:
    """Each one's mean ROUGE-L against all samples, which is what the model expects of it."""
    counts = Counter(map(squeeze, samples))
    texts, weights = list(counts), np.array(list(counts.values())) / max(len(samples), 1)
    lengths = np.array([len(text) for text in texts])
    common = cdist(texts, texts, scorer=LCSseq.similarity)  # [candidate, reference]
    rouge = (1 + GAMMA**2) * common / np.maximum(lengths[:, None] + GAMMA**2 * lengths, 1)
    expected = dict(zip(texts, (rouge * weights).sum(1).tolist(), strict=True))
    return [expected[squeeze(sample)] for sample in samples]
