"""Match-LSTM (Wang and Jiang 2017), as DuReader's second baseline has it (He et al. 2018)."""

import numpy as np
import paddle
import paddle.nn.functional as F
from paddle import Tensor, nn

from dureader.baseline.layers import BiLSTM, WordVectors, masked_softmax
from dureader.baseline.network import Network, TokenScores
from dureader.baseline.pointer import JointPredictor
from dureader.extensions.batches import Batch
from dureader.extensions.features.networks import PROJECTION, with_features


class Matcher(nn.Layer):
    """One direction: an LSTM that attends to the question before each step."""

    def __init__(self, hidden: int) -> None:
        super().__init__()
        self.hidden = hidden
        self.question_projection = nn.Linear(2 * hidden, hidden)
        self.passage_projection = nn.Linear(3 * hidden, hidden)
        self.score = nn.Linear(hidden, 1)
        self.gates = nn.Linear(9 * hidden, 4 * hidden)

    def forward(self, steps: list[Tensor], question: Tensor, question_mask: Tensor) -> Tensor:
        """A step holds one token of each passage that is long enough, the longest first."""
        keys = self.question_projection(question)  # [passages, question tokens, hidden]
        state = cell = paddle.zeros([question.shape[0], self.hidden])
        states = []
        for token in steps:
            if (count := token.shape[0]) < state.shape[0]:  # some passages have ended
                state, cell, keys = state[:count], cell[:count], keys[:count]
                question, question_mask = question[:count], question_mask[:count]
            query = self.passage_projection(paddle.concat([token, state], axis=1)).unsqueeze(1)
            scores = self.score(paddle.tanh(keys + query)).squeeze(-1)
            weights = masked_softmax(scores, question_mask).unsqueeze(1)
            attended = paddle.matmul(weights, question).squeeze(1).astype("float32")
            inputs = paddle.concat([token, attended, token - attended, token * attended, state], 1)
            gates = self.gates(inputs).astype("float32")
            input_gate, candidate, forget_gate, output_gate = paddle.split(gates, 4, axis=1)
            cell = F.sigmoid(forget_gate + 1) * cell
            cell = cell + F.sigmoid(input_gate) * paddle.tanh(candidate)
            state = F.sigmoid(output_gate) * paddle.tanh(cell)
            states.append(state)
        return paddle.concat(states)


class MatchLayer(nn.Layer):
    """From [rows, 2 * hidden] to the same. Padding is never visited."""

    def __init__(self, hidden: int) -> None:
        super().__init__()
        self.forwards, self.backwards = Matcher(hidden), Matcher(hidden)

    def forward(self, rows: Tensor, question: Tensor, batch: Batch) -> Tensor:
        owners = paddle.to_tensor([slot.question for slot in batch.slots])
        question, mask = paddle.gather(question, owners), paddle.gather(batch.question_mask, owners)
        firsts = np.array([slot.first_row for slot in batch.slots])
        lengths = np.array([slot.length for slot in batch.slots])
        times, passages = np.nonzero(np.arange(lengths.max())[:, None] < lengths)
        counts = np.bincount(times).tolist()  # of passages in each step
        matched = []
        for matcher, visited in (
            (self.forwards, firsts[passages] + times),
            (self.backwards, firsts[passages] + lengths[passages] - 1 - times),
        ):
            tokens = paddle.gather(rows, paddle.to_tensor(visited))
            steps = paddle.split(tokens, counts) if counts[1:] else [tokens]
            way_back = np.zeros(rows.shape[0], np.int64)
            way_back[visited] = np.arange(len(visited))
            matched.append(
                paddle.gather(matcher(steps, question, mask), paddle.to_tensor(way_back))
            )
        return paddle.concat(matched, axis=1)


class MatchLSTM(Network):
    def __init__(self, words: WordVectors, features: int, hidden: int, dropout: float) -> None:
        super().__init__()
        self.output_size = 2 * hidden
        self.words = words
        self.features = nn.Linear(features, PROJECTION) if features else None
        self.passage_encoder = BiLSTM(words.size + (PROJECTION if features else 0), hidden)
        self.question_encoder = BiLSTM(words.size, hidden)
        self.match = MatchLayer(hidden)
        self.fusion = BiLSTM(2 * hidden, hidden)
        self.predictor = JointPredictor(hidden)
        self.dropout = nn.Dropout(dropout)

    def forward(self, batch: Batch) -> TokenScores:
        question, rows = self.words.of_batch(batch)
        rows = rows if self.features is None else with_features(rows, self.features, batch)
        question = self.dropout(self.question_encoder(question, batch.question_lengths))
        rows = self.dropout(self.passage_encoder.over_rows(rows, batch))
        rows = self.dropout(self.match(rows, question, batch))
        rows = self.dropout(self.fusion.over_rows(rows, batch))  # [rows, 2 * hidden]
        start, end = self.predictor(rows, question, batch)
        return TokenScores(rows, start, end)
