"""A reader with few parameters: a linear model on features, and a small BiLSTM beside it."""

import paddle
from paddle import Tensor, nn

from dureader.model.decoding import over_window
from dureader.networks.batch import Batch, join
from dureader.networks.layers import (
    BiLSTM,
    WordVectors,
    expand_features,
    grid_log_softmax,
    log_add_exp,
    log_sum_exp,
    masked,
)

# Hundreds of dense inputs would outrun the few sparse features, at a rate that suits those.
ENCODER_SCALE = 0.1
INSIDE_SCALE = 0.02  # a span has some fifty tokens, and one start


def whole_span_scores(grid: Tensor, mask: Tensor, limit: int) -> tuple[Tensor, Tensor]:
    """A span scores its start, its end and the sum of its tokens.

    That sum is a difference of running sums, so the score still splits into a term for the
    start and a term for the end, and the usual decoding finds it.
    """
    inside = grid[:, :, :, 2] * INSIDE_SCALE * mask.astype("float32")
    running = inside.cumsum(-1)
    start = masked(grid[:, :, :, 0] - running + inside, mask)
    end = masked(grid[:, :, :, 1] + running, mask)
    total = log_sum_exp((start + over_window(end, limit, log_add_exp)).flatten(1))
    return start - total.unsqueeze(-1), end


class FeatureReader(nn.Layer):
    """A token's input is any of: its features, its word vector, a pretrained encoder's vector."""

    def __init__(
        self,
        words: WordVectors | None,
        encoder: nn.Layer | None,
        features: int,
        hidden: int,
        dropout: float,
        span_limit: int | None,
    ) -> None:
        """With a `span_limit`, one softmax runs over whole spans of up to that length."""
        super().__init__()
        self.span_limit, scores = span_limit, 3 if span_limit else 2
        self.words, self.encoder = words, encoder
        size = features + (words.weight.shape[1] if words is not None else 0)
        size += encoder.output_size if encoder is not None else 0
        self.output_size = 2 * hidden or size
        zero = paddle.ParamAttr(initializer=nn.initializer.Constant(0.0))
        self.linear = nn.Linear(size, scores, weight_attr=zero, bias_attr=False)
        self.projection = nn.Linear(size, 2 * hidden) if hidden else None
        if hidden:
            self.context = BiLSTM(2 * hidden, hidden)
            self.boundaries = nn.Linear(2 * hidden, scores, bias_attr=False)
        self.dropout = nn.Dropout(dropout)

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
        rows = self._inputs(batch)
        scores = self.linear(rows)  # for a start, an end, and perhaps for being inside
        if self.projection is not None:
            rows = self.dropout(nn.functional.relu(self.projection(rows)))
            buckets = zip(batch.split(rows), batch.buckets, strict=True)
            context = join([self.context(inputs, bucket.lengths) for inputs, bucket in buckets])
            rows = rows + self.dropout(context)
            scores = scores + self.boundaries(rows)
        grid = batch.to_grid(scores)
        if self.span_limit:
            return rows, *whole_span_scores(grid, batch.mask, self.span_limit)
        start, end = (grid_log_softmax(grid[:, :, :, n], batch.mask) for n in range(2))
        return rows, start, end

    def _inputs(self, batch: Batch) -> Tensor:
        parts = [] if batch.features is None else [expand_features(batch.features)]
        if self.words is not None:
            parts.append(self.dropout(self.words(batch.ids)))
        if self.encoder is not None:
            parts.append(self.encoder(batch).astype("float32") * ENCODER_SCALE)
        return paddle.concat(parts, axis=1) if parts[1:] else parts[0]
