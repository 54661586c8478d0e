"""The document-rank prior, the baseline's second update: how often the answer is in the n-th
document. `apply_rank_prior`, in decoding.py, weighs the spans with it."""

from collections import Counter
from collections.abc import Sequence

from msgspec import Struct


class RankPrior(Struct):
    counts: list[int]
    prior: list[float]


def count_prior(answer_ranks: Counter[int], ranks: int) -> RankPrior:
    """Adds one to each count, so that no rank is ruled out."""
    counts = [answer_ranks[rank] for rank in range(max(ranks, max(answer_ranks, default=0) + 1))]
    return RankPrior(counts, [(count + 1) / (sum(counts) + len(counts)) for count in counts])


def prior_of(prior: Sequence[float], rank: int) -> float:
    """A rank past the last takes the last value. An empty prior favours no rank."""
    return prior[min(rank, len(prior) - 1)] if prior else 1.0
