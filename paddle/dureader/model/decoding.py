"""The search for the best spans, as batched operations on the model's device."""

from dataclasses import dataclass

import paddle
from paddle import Tensor


@dataclass
class Spans:
    """Each is [questions, spans], the best first. A negative score marks no span."""

    passage: Tensor
    start: Tensor
    end: Tensor  # inclusive
    score: Tensor


def best_spans(
    start: Tensor, end: Tensor, mask: Tensor, prior: Tensor, limit: int, count: int = 1
) -> Spans:
    """Maximises prior[p] * start[p, i] * end[p, j] over i <= j < i + limit; the first maximum wins.

    `start` and `end` are probabilities on the [questions, passages, tokens] grid, and `prior` is
    [questions, passages]. The best spans start at the starts with the best spans, so only
    those starts have their ends listed.
    """
    length = start.shape[2]
    limit = min(limit, length)
    nothing = paddle.full_like(end, -1.0)
    end = paddle.where(mask, end, nothing)
    best_from = paddle.where(mask, start * _window_max(end, limit) * prior.unsqueeze(-1), nothing)
    cells, best = _first_maxima(best_from.flatten(1), count)  # [questions, count]
    if count > 1:  # back in the order of the text, so that ties go to the earlier span
        order = paddle.argsort(cells, axis=1)
        cells, best = _take(cells, order), _take(best, order)
    passage, first = cells // length, cells % length

    lasts = first.unsqueeze(-1) + paddle.arange(limit)  # [questions, count, limit]
    end_cells = (passage * length).unsqueeze(-1) + lasts.clip(max=length - 1)
    ends = _take(end.flatten(1), end_cells.flatten(1)).reshape(lasts.shape)
    scores = _take(start.flatten(1), cells).unsqueeze(-1) * ends * _take(prior, passage).unsqueeze(-1)
    possible = (lasts < length) & (ends >= 0) & (best >= 0).unsqueeze(-1)
    scores = paddle.where(possible, scores, paddle.full_like(scores, -1.0))
    chosen, score = _first_maxima(scores.flatten(1), count)
    which = chosen // limit
    return Spans(_take(passage, which), _take(first, which), _take(lasts.flatten(1), chosen), score)


def sampled_spans(
    start: Tensor, end: Tensor, mask: Tensor, prior: Tensor, limit: int, count: int
) -> Spans:
    raise NotImplementedError


def _window_max(values: Tensor, width: int) -> Tensor:
    """The maximum of values[..., i : i + width], by doubling the window."""
    covered = 1
    while covered < width:
        shift = min(covered, width - covered)
        beyond = paddle.full([*values.shape[:2], shift], -1.0)
        values = paddle.maximum(values, paddle.concat([values[:, :, shift:], beyond], axis=2))
        covered += shift
    return values


def _first_maxima(values: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """Places and values of each row's largest. Unlike `topk`, argmax says how it breaks ties."""
    places, largest = [], []
    for _ in range(min(count, values.shape[1])):
        if places:
            values = paddle.put_along_axis(values, places[-1], -2.0, axis=1, broadcast=False)
        places.append(values.argmax(1, keepdim=True))
        largest.append(_take(values, places[-1]))
    return paddle.concat(places, axis=1), paddle.concat(largest, axis=1)


def _take(values: Tensor, places: Tensor) -> Tensor:
    return paddle.index_sample(values, places)  # values[q, places[q, n]]
