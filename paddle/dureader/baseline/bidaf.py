"""BiDAF (Seo et al. 2017), as the 2019 baseline has it."""

import paddle
from paddle import Tensor, nn

from dureader.baseline.batches import Batch, join
from dureader.baseline.layers import (
    BiLSTM,
    WordVectors,
    grid_log_softmax,
    masked,
    masked_softmax,
)
from dureader.baseline.network import Network, TokenScores
from dureader.baseline.pointer import JointPredictor
from dureader.baseline.traceable import largest


def attention_flow(
    passage: Tensor, passage_mask: Tensor, question: Tensor, question_mask: Tensor
) -> Tensor:
    """From [passages, tokens, size] to [passages, tokens, 4 * size]. It has no parameters."""
    similarity = paddle.matmul(passage, question, transpose_y=True)  # [.., tokens, question tokens]
    question_mask = question_mask.unsqueeze(1)
    attended_question = paddle.matmul(masked_softmax(similarity, question_mask), question)
    salience = masked_softmax(largest(masked(similarity, question_mask)), passage_mask)
    attended_passage = paddle.matmul(salience.unsqueeze(1), passage)  # [passages, 1, size]
    return paddle.concat(
        [passage, attended_question, passage * attended_question, passage * attended_passage],
        axis=-1,
    )


class BiDAF(Network):
    """A subclass may replace any of its layers; docs/baseline/own-network.md shows how."""

    def __init__(self, words: WordVectors, hidden: int, dropout: float) -> None:
        super().__init__()
        self.hidden_size, self.output_size = hidden, 2 * hidden
        self.words = words
        self.passage_encoder = BiLSTM(words.passage_size, hidden)
        self.question_encoder = BiLSTM(words.size, hidden)
        self.attention = attention_flow
        self.fusion = BiLSTM(8 * hidden, hidden)
        self.predictor = JointPredictor(hidden)
        self.dropout = nn.Dropout(dropout)

    def embed(self, batch: Batch) -> tuple[Tensor, Tensor]:
        return self.words.of_batch(batch)

    def forward(self, batch: Batch) -> TokenScores:
        rows, question = self.read(batch)
        start, end = self.predictor(rows, question, batch)
        return TokenScores(rows, start, end)

    def read(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """The rows, [rows, 2 * hidden], and the questions, [questions, tokens, 2 * hidden]."""
        question, passages = self.embed(batch)
        question = self.dropout(self.question_encoder(question, batch.question_lengths))
        fused = []
        for bucket, passage in zip(batch.buckets, batch.split(passages)):  # noqa: B905, for tracing
            own_question = paddle.gather(question, bucket.owners)
            own_mask = paddle.gather(batch.question_mask, bucket.owners)
            passage = self.dropout(self.passage_encoder(passage, bucket.lengths))
            flow = self.dropout(self.attention(passage, bucket.mask, own_question, own_mask))
            fused.append(self.dropout(self.fusion(flow, bucket.lengths)))
        return join(fused), question

    @staticmethod
    def log_softmax(scores: Tensor, batch: Batch) -> Tensor:
        """For a predictor: from a score for each row to one distribution for each question."""
        return grid_log_softmax(batch.to_grid(scores.reshape([-1, 1])).squeeze(-1), batch.mask)
