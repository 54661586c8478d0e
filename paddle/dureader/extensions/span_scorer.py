"""From a vector for each token to spans: a linear model, and a small BiLSTM beside it."""

import paddle
from paddle import Tensor, nn

from dureader.baseline.layers import BiLSTM, log_add_exp, log_sum_exp, masked, over_window
from dureader.baseline.network import Network
from dureader.extensions.batches import Batch
from dureader.extensions.network import Scores

INSIDE_SCALE = 0.02  # a span has some fifty tokens, and one start


def separate_ends(rows: Tensor, grid: Tensor, mask: Tensor) -> Scores:
    """One softmax over the starts, and one over the ends."""
    start, end = masked(grid[:, :, :, 0], mask), masked(grid[:, :, :, 1], mask)
    starts, ends = log_sum_exp(start.flatten(1)), log_sum_exp(end.flatten(1))
    return Scores(rows, start - starts.unsqueeze(-1), end - ends.unsqueeze(-1), starts + ends)


def whole_spans(rows: Tensor, grid: Tensor, mask: Tensor, limit: int) -> Scores:
    """One softmax over spans, which score their start, their end and the sum of their tokens.

    That sum is a difference of running sums, so the score still splits into a term for the
    start and a term for the end, and the usual decoding finds it.
    """
    inside = grid[:, :, :, 2] * INSIDE_SCALE * mask.astype("float32")
    running = inside.cumsum(-1)
    start = masked(grid[:, :, :, 0] - running + inside, mask)
    end = masked(grid[:, :, :, 1] + running, mask)
    total = log_sum_exp((start + over_window(end, limit, log_add_exp)).flatten(1))
    return Scores(rows, start - total.unsqueeze(-1), end, total)


class SpanScorer(Network):
    """The top of a network that gives each token a vector."""

    def __init__(self, size: int, hidden: int, dropout: float, span_limit: int | None) -> None:
        """With a `span_limit`, it scores whole spans of up to that length."""
        super().__init__()
        self.span_limit = span_limit
        self.output_size = 2 * hidden or size
        scores = 3 if span_limit else 2  # for a start, an end, and perhaps for being inside
        zero = paddle.ParamAttr(initializer=nn.initializer.Constant(0.0))
        self.linear = nn.Linear(size, scores, weight_attr=zero, bias_attr=False)
        self.projection = nn.Linear(size, 2 * hidden) if hidden else None
        if hidden:
            self.context = BiLSTM(2 * hidden, hidden)
            self.boundaries = nn.Linear(2 * hidden, scores, bias_attr=False)
        self.dropout = nn.Dropout(dropout)

    def score_spans(self, rows: Tensor, batch: Batch) -> Scores:
        scores = self.linear(rows)
        if self.projection is not None:
            rows = self.dropout(nn.functional.relu(self.projection(rows)))
            rows = rows + self.dropout(self.context.over_rows(rows, batch))
            scores = scores + self.boundaries(rows)
        if self.span_limit:
            return whole_spans(rows, batch.to_grid(scores), batch.may_start, self.span_limit)
        return separate_ends(rows, batch.to_grid(scores), batch.may_start)
