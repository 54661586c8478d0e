"""Layers that the networks share. Every softmax is masked by length, and runs in float32."""

import paddle
import paddle.nn.functional as F
from paddle import Tensor, nn

from dureader.encoding.features import CATEGORIES
from dureader.preprocess.vocabulary import RESERVED

IMPOSSIBLE = -1e9  # finite, so that sums and gradients of masked scores stay numbers


def masked(scores: Tensor, mask: Tensor) -> Tensor:
    return scores.astype("float32") + (1 - mask.astype("float32")) * IMPOSSIBLE


def masked_softmax(scores: Tensor, mask: Tensor, axis: int = -1) -> Tensor:
    return F.softmax(masked(scores, mask), axis)


def log_sum_exp(scores: Tensor) -> Tensor:
    """Over the last axis, which it keeps."""
    top = scores.detach().max(-1, keepdim=True)
    return top + (scores - top).exp().sum(-1, keepdim=True).log()


def log_add_exp(first: Tensor, second: Tensor) -> Tensor:
    top = paddle.maximum(first.detach(), second.detach())
    return top + ((first - top).exp() + (second - top).exp()).log()


def grid_log_softmax(scores: Tensor, mask: Tensor) -> Tensor:
    """One distribution over all tokens of all passages: [questions, passages, tokens]."""
    # Not log_softmax: on the CPU it stops at 64 below the maximum, which leaves padding possible.
    flat = masked(scores, mask).flatten(1)
    return (flat - log_sum_exp(flat)).reshape(mask.shape)


class BiLSTM(nn.Layer):
    """The stock LSTM with one bias, as in the baseline: its second stays zero.

    Paddle's kernel wants a gradient for every weight, so `Network.trained` leaves that bias out.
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

    def forward(self, inputs: Tensor, lengths: Tensor) -> Tensor:
        return self.lstm(inputs, sequence_length=lengths)[0]  # [sequences, tokens, 2 * hidden]


class WordVectors(nn.Layer):
    def __init__(self, words: int, size: int, sparse: bool) -> None:
        super().__init__()
        self.sparse = sparse
        self.weight = self.create_parameter(
            [words, size], default_initializer=nn.initializer.Uniform(0.0, 1.0)
        )
        with paddle.no_grad():
            self.weight[: len(RESERVED)] = 0.0

    def forward(self, ids: Tensor) -> Tensor:
        return F.embedding(ids, self.weight, sparse=self.sparse)


def feature_size(columns: int) -> int:
    return sum(CATEGORIES) + columns - len(CATEGORIES)


def expand_features(features: Tensor) -> Tensor:
    """From [rows, columns] bytes to [rows, feature_size]: categories one-hot, amounts 0 to 1."""
    offsets = paddle.to_tensor([sum(CATEGORIES[:n]) for n in range(len(CATEGORIES))])
    values = features.astype("float32")
    places = values[:, : len(CATEGORIES)].astype("int64") + offsets
    rows, width = features.shape[0], sum(CATEGORIES)
    cells = (places + paddle.arange(rows).unsqueeze(1) * width).flatten()
    one_hot = paddle.scatter(paddle.zeros([rows * width]), cells, paddle.ones(cells.shape))
    return paddle.concat(
        [one_hot.reshape([rows, width]), values[:, len(CATEGORIES) :] / 255], axis=1
    )
