from collections import Counter

import numpy as np
import paddle
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dureader.baseline.decoding import best_spans
from dureader.baseline.layers import IMPOSSIBLE
from dureader.extensions.consensus import sampled_spans
from dureader.readers.alternatives import expected_rouge

LENGTHS = st.lists(st.lists(st.integers(1, 9), min_size=1, max_size=3), min_size=1, max_size=3)


def grid(lengths, seed):
    """Whole-number scores, so that ties are common and sums exact. Padding holds the highest."""
    shape = len(lengths), max(map(len, lengths)), max(map(max, lengths))
    mask = np.zeros(shape, bool)
    for q, own in enumerate(lengths):
        for p, length in enumerate(own):
            mask[q, p, :length] = True
    start, end = np.where(mask, -np.random.default_rng(seed).integers(0, 4, (2, *shape)), 5).astype(
        "float32"
    )
    return start, end, mask


def all_spans(lengths, limit):
    return [
        (p, i, j)
        for p, n in enumerate(lengths)
        for i in range(n)
        for j in range(i, min(i + limit, n))
    ]


def listed(spans, q):
    rows = zip(*(part[q].tolist() for part in vars(spans).values()), strict=True)
    return [((p, i, j), score) for p, i, j, score in rows if score > IMPOSSIBLE / 2]


@given(LENGTHS, st.integers(0, 999), st.integers(1, 11), st.integers(1, 6), st.booleans())
def test_decoding_equals_a_brute_force_search(lengths, seed, limit, count, with_prior):
    start, end, mask = grid(lengths, seed)
    start = start - with_prior * np.arange(start.shape[1], dtype="float32")[:, None]
    spans = best_spans(*map(paddle.to_tensor, (start, end, mask)), limit, count)
    for q, own in enumerate(lengths):
        scored = [((p, i, j), start[q, p, i] + end[q, p, j]) for p, i, j in all_spans(own, limit)]
        assert listed(spans, q) == sorted(scored, key=lambda pair: -pair[1])[:count]


@given(LENGTHS, st.integers(0, 999), st.integers(1, 11))
def test_samples_follow_the_distribution(lengths, seed, limit):
    start, end, mask = grid(lengths, seed)
    spans = sampled_spans(*map(paddle.to_tensor, (start, end, mask)), limit, 1000)
    for q, own in enumerate(lengths):
        chances = {
            (p, i, j): np.exp(start[q, p, i] + end[q, p, j]) for p, i, j in all_spans(own, limit)
        }
        drawn = Counter(span for span, _ in listed(spans, q))
        assert drawn.total() == 1000 and drawn.keys() <= chances.keys()
        for span, chance in chances.items():
            assert drawn[span] / 1000 == pytest.approx(chance / sum(chances.values()), abs=0.01)


def test_consensus_prefers_what_most_samples_share_to_the_likeliest():
    samples = ["戊己", "戊己", "甲乙丙", "甲乙丙丁", "乙丙丁"]
    scores = expected_rouge(samples)
    assert max(scores) == scores[3] == pytest.approx((1 + 2 * 2.44 * 3 / (4 + 1.44 * 3)) / 5)


def test_the_operators_do_not_grow_with_the_number_of_spans():
    def operators(count):
        with paddle.amp.debugging.collect_operator_stats():
            best_spans(*map(paddle.to_tensor, grid([[9, 9, 9]], 0)), 5, count)
            return paddle.base.core.get_low_precision_op_list()

    assert operators(20) == operators(3)
