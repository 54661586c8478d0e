"""The loss: -log p_start - log p_end of the labelled span."""

from typing import NamedTuple

import numpy as np
import paddle
from paddle import Tensor

from dureader.baseline.batches import Batch, padded
from dureader.baseline.examples import Target


class SpanLabels(NamedTuple):
    starts: Tensor  # [questions, targets], cells of a question's flat grid
    ends: Tensor
    weights: Tensor  # [questions, targets]; each row sums to 1, or to 0 without a target


def span_labels(batch: Batch) -> SpanLabels:
    length = batch.mask.shape[2]
    targets = [example.targets or [Target(0, 0, 0, 0.0)] for example in batch.examples]
    starts = padded([[t.passage * length + t.start for t in row] for row in targets], np.int64)
    ends = padded([[t.passage * length + t.end for t in row] for row in targets], np.int64)
    matches = padded([[t.match for t in row] for row in targets], np.float32)
    weights = matches / np.maximum(matches.sum(1, keepdims=True), 1e-9)
    return SpanLabels(*map(paddle.to_tensor, (starts, ends, weights)))


def span_loss(start: Tensor, end: Tensor, labels: SpanLabels) -> Tensor:
    """One value to a question."""
    return -(log_probability(start, end, labels.starts, labels.ends) * labels.weights).sum(1)


def log_probability(start: Tensor, end: Tensor, starts: Tensor, ends: Tensor) -> Tensor:
    """Of the spans with those cells: [questions, spans]."""
    return paddle.index_sample(start.flatten(1), starts) + paddle.index_sample(end.flatten(1), ends)
