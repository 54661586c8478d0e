"""The loss: -log p_start - log p_end of the labelled span."""

from collections.abc import Sequence

import numpy as np
import paddle
from paddle import Tensor

from dureader.baseline.examples import Target, padded


def cells_of(targets: Sequence[Sequence[Target]], length: int) -> tuple[Tensor, Tensor]:
    """Of their starts and their ends, in each question's flat grid: [questions, targets]."""
    starts = padded([[t.passage * length + t.start for t in row] for row in targets], np.int64)
    ends = padded([[t.passage * length + t.end for t in row] for row in targets], np.int64)
    return paddle.to_tensor(starts), paddle.to_tensor(ends)


def span_loss(start: Tensor, end: Tensor, starts: Tensor, ends: Tensor) -> Tensor:
    return -paddle.index_sample(start.flatten(1), starts) - paddle.index_sample(
        end.flatten(1), ends
    )
