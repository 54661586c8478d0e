"""Draws the likely spans, among which minimum Bayes risk decoding chooses."""

import paddle
import paddle.nn.functional as F
from paddle import Tensor

from dureader.baseline.decoding import Spans, ends_after, spans_at, take
from dureader.baseline.layers import log_add_exp, masked, over_window
from dureader.baseline.traceable import at_most, search_sorted

_GOLDEN = (5**0.5 - 1) / 2


def sampled_spans(start: Tensor, end: Tensor, mask: Tensor, limit: int, count: int) -> Spans:
    """Spans in proportion to their probability. Evenly spread quantiles stand in for chance."""
    start, end, limit = masked(start, mask), masked(end, mask), at_most(limit, mask.shape[2])
    numbers = paddle.arange(count).astype("float32")
    chances = F.softmax((start + over_window(end, limit, log_add_exp)).flatten(1)).cumsum(-1)
    cells = search_sorted(chances, (numbers + 0.5) / count * chances[:, -1:])
    cells = cells.clip(max=chances.shape[1] - 1)
    ends = ends_after(cells, end, limit)  # [questions, count, limit]
    quantiles = 0.001 + 0.998 * ((numbers * _GOLDEN + 0.5) % 1).unsqueeze(-1)
    steps = (F.softmax(ends).cumsum(-1) < quantiles).astype("int64").sum(-1)
    scores = take(start, cells) + take(ends, paddle.arange(count) * limit + steps)
    return spans_at(cells, steps, scores, mask)
