"""Overlap of token lists as multisets, and the span of a text that overlaps an answer best."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from dureader.data.records import Tokens


class Match(NamedTuple):
    f1: float
    start: int
    end: int  # inclusive

    def merit(self) -> tuple[float, int, int]:
        """Ties go to the earlier start, then the later end."""
        return self.f1, -self.start, self.end


def overlap(tokens: Tokens, wanted: Counter[str]) -> int:
    common = 0
    for token in wanted.keys() & tokens:
        common += 1 if wanted[token] == 1 else min(tokens.count(token), wanted[token])
    return common


def recall(tokens: Tokens, wanted: Counter[str]) -> float:
    common = overlap(tokens, wanted)
    return common / wanted.total() if common else 0.0


def f1_score(tokens: Tokens, wanted: Counter[str]) -> float:
    if not (common := overlap(tokens, wanted)):
        return 0.0
    # In just this form, here and below: rounding decides some ties.
    precision, recalled = common / len(tokens), common / wanted.total()
    return 2 * precision * recalled / (precision + recalled)


def best_span(tokens: Tokens, answer: Tokens) -> Match | None:
    """The best span starts and ends on tokens of the answer, so only those are looked at.

    A token that the answer has n times counts for a span unless its n-th previous occurrence
    is in the span too. That gives the overlap of all spans as one cumulative sum.
    """
    wanted = Counter(answer)
    hits = [position for position, token in enumerate(tokens) if token in wanted]
    if not hits:
        return None
    seen: dict[str, list[int]] = {token: [] for token in wanted}
    blockers = []
    for hit, position in enumerate(hits):
        earlier, times = seen[tokens[position]], wanted[tokens[position]]
        blockers.append(earlier[-times] if len(earlier) >= times else -1)
        earlier.append(hit)
    order, positions = np.arange(len(hits)), np.array(hits)
    starts = order[:, None]
    common = ((starts <= order) & (starts > np.array(blockers))).cumsum(1)  # [start, end]
    precision = common / np.maximum(positions - positions[:, None] + 1, 1)
    recalled = common / len(answer)
    f1 = 2 * precision * recalled / np.maximum(precision + recalled, 1e-300)
    start, from_right = divmod(int(f1[:, ::-1].argmax()), len(hits))
    return Match(float(f1[start, -1 - from_right]), hits[start], hits[-1 - from_right])
