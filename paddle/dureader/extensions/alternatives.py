"""What else a model could have answered: other spans, and each document's probability.

These run on the host, on one question's log-probabilities: [passages, tokens].
"""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from dureader.baseline.passages import Span

Place = tuple[int, int, int]  # a passage, and the first and last token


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
