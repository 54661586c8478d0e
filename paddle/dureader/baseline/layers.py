"""Layers that the networks share. Every softmax is masked by length, and runs in float32."""

from collections.abc import Callable

import paddle
import paddle.nn.functional as F
from paddle import Tensor, nn

from dureader.baseline.batches import Batch, join
from dureader.baseline.traceable import at_most, constant
from dureader.baseline.vocabulary import RESERVED

IMPOSSIBLE = -1e9  # finite, so that sums and gradients of masked scores stay numbers


def masked(scores: Tensor, mask: Tensor) -> Tensor:
    return scores.astype("float32") + (1 - mask.astype("float32")) * IMPOSSIBLE


def masked_softmax(scores: Tensor, mask: Tensor, axis: int = -1) -> Tensor:
    return F.softmax(masked(scores, mask), axis)


def log_sum_exp(scores: Tensor) -> Tensor:
    """Over the last axis, which it keeps."""
    top = constant(scores).max(-1, keepdim=True)
    return top + (scores - top).exp().sum(-1, keepdim=True).log()


def log_add_exp(first: Tensor, second: Tensor) -> Tensor:
    top = paddle.maximum(constant(first), constant(second))
    return top + ((first - top).exp() + (second - top).exp()).log()


def grid_log_softmax(scores: Tensor, mask: Tensor) -> Tensor:
    """One distribution over all tokens of all passages: [questions, passages, tokens]."""
    # Not log_softmax: on the CPU it stops at 64 below the maximum, which leaves padding possible.
    flat = masked(scores, mask).flatten(1)
    return (flat - log_sum_exp(flat)).reshape(mask.shape)


def over_window(values: Tensor, width: int, combine: Callable[[Tensor, Tensor], Tensor]) -> Tensor:
    """Combines values[..., i : i + width] for every i, from windows that double in size."""
    total, covered, size = None, 0, 1
    width = at_most(width, values.shape[2])
    while size <= width:
        if width & size:
            total = values if total is None else combine(total, _shifted(values, covered))
            covered += size
        if 2 * size <= width:
            values = combine(values, _shifted(values, size))
        size *= 2
    return total


def _shifted(values: Tensor, shift: int) -> Tensor:
    beyond = paddle.full([*values.shape[:2], shift], IMPOSSIBLE)
    return paddle.concat([values, beyond], axis=2)[:, :, shift:]


class BiLSTM(nn.Layer):
    """The stock LSTM with one bias, as in the baseline: its second stays zero.

    Paddle's kernel wants a gradient for every weight, so that bias is marked for the optimiser.
    """

    def __init__(self, input_size: int, hidden_size: int) -> None:
        super().__init__()
        matrix, zero = nn.initializer.XavierUniform(), nn.initializer.Constant(0.0)
        self.lstm = nn.LSTM(
            input_size,
            hidden_size,
            direction="bidirect",
            weight_ih_attr=paddle.ParamAttr(initializer=matrix),
            weight_hh_attr=paddle.ParamAttr(initializer=matrix),
            bias_ih_attr=paddle.ParamAttr(initializer=zero),
            bias_hh_attr=paddle.ParamAttr(initializer=zero),
        )
        self.lstm.bias_hh_l0.stays_zero = self.lstm.bias_hh_l0_reverse.stays_zero = True

    def forward(self, inputs: Tensor, lengths: Tensor) -> Tensor:
        inputs = inputs.astype("float32")  # the GPU's kernel has no half precision
        return self.lstm(inputs, sequence_length=lengths)[0]  # [sequences, tokens, 2 * hidden]

    def over_rows(self, rows: Tensor, batch: Batch) -> Tensor:
        buckets = zip(batch.split(rows), batch.buckets)  # noqa: B905, for tracing
        return join([self(inputs, bucket.lengths) for inputs, bucket in buckets])


class WordVectors(nn.Layer):
    def __init__(self, words: int, size: int) -> None:
        super().__init__()
        self.size = self.passage_size = size  # a passage's tokens may get more, such as features
        self.weight = self.create_parameter(
            [words, size], default_initializer=nn.initializer.Uniform(0.0, 1.0)
        )
        with paddle.no_grad():
            self.weight[: len(RESERVED)] = 0.0

    def forward(self, ids: Tensor) -> Tensor:
        return F.embedding(ids, self.weight)

    def of_batch(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """The questions, [questions, tokens, size], and the rows.

        One lookup serves both, because the gradient of each is as large as the whole table.
        """
        question_ids = batch.question_ids.flatten()
        vectors = self(paddle.concat([question_ids, batch.ids]))
        question, rows = paddle.split(vectors, [question_ids.shape[0], batch.ids.shape[0]])
        return question.reshape([*batch.question_ids.shape, -1]), rows
