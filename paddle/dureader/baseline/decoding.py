"""The search for spans, as batched operations on the model's device.

A span from i to j of passage p, with i <= j < i + limit, has the log-probability
start[p, i] + end[p, j]. `start`, `end` and `mask` are [questions, passages, tokens].
"""

from dataclasses import dataclass

import paddle
from paddle import Tensor

from dureader.baseline.layers import masked, over_window
from dureader.baseline.traceable import at_most, search_sorted


@dataclass
class Spans:
    """Each is [questions, spans]."""

    passage: Tensor
    start: Tensor
    end: Tensor  # inclusive
    score: Tensor  # a logarithm; near IMPOSSIBLE or below where there is no span


def apply_rank_prior(start: Tensor, prior: Tensor) -> Tensor:
    """Multiplies each span's probability by its passage's prior, which is [questions, passages]."""
    logarithms = paddle.where(prior > 0, prior.clip(min=1e-37).log(), paddle.full_like(prior, -690))
    return start + logarithms.unsqueeze(-1)


def best_spans(start: Tensor, end: Tensor, mask: Tensor, limit: int, count: int = 1) -> Spans:
    """The likeliest first; of equals, the earlier.

    The best spans start at the starts with the best spans, so only those have their ends listed.
    """
    start, end, limit = masked(start, mask), masked(end, mask), at_most(limit, mask.shape[2])
    best_from = start + over_window(end, limit, paddle.maximum)
    cells = _first_maxima(best_from.flatten(1), count)  # [questions, count]
    if not _is_one(count):
        cells = paddle.sort(cells, axis=1)  # so that ties go to the earlier span
    scores = (take(start, cells).unsqueeze(-1) + ends_after(cells, end, limit)).flatten(1)
    chosen = _first_maxima(scores, count)
    return spans_at(take(cells, chosen // limit), chosen % limit, take(scores, chosen), mask)


def ends_after(cells: Tensor, end: Tensor, limit: int) -> Tensor:
    """The scores of the `limit` ends from each start on: [questions, starts, limit]."""
    length, steps = end.shape[2], paddle.arange(limit)
    inside = (cells % length).unsqueeze(-1) + steps < length
    places = (cells.unsqueeze(-1) + steps).clip(max=end.shape[1] * length - 1)
    return masked(take(end, places.flatten(1)).reshape(places.shape), inside)


def spans_at(cells: Tensor, steps: Tensor, scores: Tensor, mask: Tensor) -> Spans:
    first = cells % mask.shape[2]
    return Spans(cells // mask.shape[2], first, first + steps, scores)


def _is_one(count: int | Tensor) -> bool:
    """In an exported graph, the count is an input."""
    return isinstance(count, int) and count == 1


def _first_maxima(values: Tensor, count: int) -> Tensor:
    """The places of each row's largest, in order; of equals, the earlier."""
    if _is_one(count):
        return values.argmax(1, keepdim=True)
    count, size = at_most(count, values.shape[1]), values.shape[1]
    # `topk` does not say how it breaks ties, so it chooses among whole numbers that have none.
    largest = paddle.sort(paddle.topk(values, count)[0], axis=1)
    levels = search_sorted(largest, values, right=True)
    return paddle.topk(levels * size - paddle.arange(size), count)[1]


def take(values: Tensor, places: Tensor) -> Tensor:
    return paddle.index_sample(values.flatten(1), places)  # values[q, places[q, n]]
