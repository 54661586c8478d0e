"""The joint predictor: one pointer network over all passages of a question."""

import math

import paddle
import paddle.nn.functional as F
from paddle import Tensor, nn

from dureader.baseline.batches import Batch
from dureader.baseline.layers import grid_log_softmax, log_add_exp, masked_softmax


class QuestionPooling(nn.Layer):
    """The pointer's first state."""

    def __init__(self, hidden: int) -> None:
        super().__init__()
        self.query = self.create_parameter([1, hidden], default_initializer=nn.initializer.Normal())
        self.query_projection = nn.Linear(hidden, hidden)
        self.token_projection = nn.Linear(2 * hidden, hidden, bias_attr=False)
        self.score = nn.Linear(hidden, 1)
        self.state = nn.Linear(2 * hidden, hidden)

    def forward(self, question: Tensor, mask: Tensor) -> Tensor:
        keys = paddle.tanh(self.token_projection(question) + self.query_projection(self.query))
        weights = masked_softmax(self.score(keys).squeeze(-1), mask)  # [questions, tokens]
        return self.state(paddle.matmul(weights.unsqueeze(1), question).squeeze(1))


class Pointer(nn.Layer):
    """Points twice, with one LSTM step between."""

    def __init__(self, hidden: int) -> None:
        super().__init__()
        self.token_projection = nn.Linear(2 * hidden, hidden)
        self.state_projection = nn.Linear(hidden, hidden)
        self.score = nn.Linear(hidden, 1)
        self.forget_gate = nn.Linear(3 * hidden, hidden)
        self.input_gate = nn.Linear(3 * hidden, hidden)
        self.output_gate = nn.Linear(3 * hidden, hidden)
        self.candidate = nn.Linear(3 * hidden, hidden)

    def forward(
        self, rows: Tensor, state: Tensor, membership: Tensor, batch: Batch
    ) -> tuple[Tensor, Tensor]:
        keys = self.token_projection(rows)  # [rows, hidden]
        first = self._point(keys, state, membership, batch)
        # [questions, rows]
        weights = paddle.gather(first.exp().flatten(), batch.cells) * membership
        inputs = paddle.concat([state, paddle.matmul(weights, rows).astype(state.dtype)], axis=1)
        cell = F.sigmoid(self.forget_gate(inputs)) * state
        cell = cell + F.sigmoid(self.input_gate(inputs)) * paddle.tanh(self.candidate(inputs))
        state = F.sigmoid(self.output_gate(inputs)) * paddle.tanh(cell)
        return first, self._point(keys, state, membership, batch)

    def _point(self, keys: Tensor, state: Tensor, membership: Tensor, batch: Batch) -> Tensor:
        query = paddle.matmul(membership, self.state_projection(state), transpose_x=True)
        scores = self.score(paddle.tanh(keys + query))  # [rows, 1]
        return grid_log_softmax(batch.to_grid(scores).squeeze(-1), batch.mask)


class JointPredictor(nn.Layer):
    """Two pointers: one finds the start first, the other the end."""

    def __init__(self, hidden: int) -> None:
        super().__init__()
        self.pooling = QuestionPooling(hidden)
        self.start_first = Pointer(hidden)
        self.end_first = Pointer(hidden)

    def forward(self, rows: Tensor, question: Tensor, batch: Batch) -> tuple[Tensor, Tensor]:
        state = self.pooling(question, batch.question_mask)  # [questions, hidden]
        # [questions, rows] of 0 and 1. Products with it spread and sum faster than indexing does.
        membership = (paddle.arange(state.shape[0]).unsqueeze(1) == batch.owners).astype("float32")
        start, end = self.start_first(rows, state, membership, batch)
        other_end, other_start = self.end_first(rows, state, membership, batch)
        half = math.log(2)
        return log_add_exp(start, other_start) - half, log_add_exp(end, other_end) - half
