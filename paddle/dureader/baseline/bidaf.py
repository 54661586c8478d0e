"""BiDAF (Seo et al. 2017), as the 2019 baseline has it."""

import paddle
from paddle import Tensor, nn

from dureader.baseline.batches import Batch, join
from dureader.baseline.layers import BiLSTM, WordVectors, grid_log_softmax, masked, masked_softmax
from dureader.baseline.network import Network, TokenScores
from dureader.baseline.pointer import JointPredictor


def attention_flow(
    passage: Tensor, passage_mask: Tensor, question: Tensor, question_mask: Tensor
) -> Tensor:
    """From [passages, tokens, size] to [passages, tokens, 4 * size]. It has no parameters."""
    similarity = paddle.matmul(passage, question, transpose_y=True)  # [.., tokens, question tokens]
    question_mask = question_mask.unsqueeze(1)
    attended_question = paddle.matmul(masked_softmax(similarity, question_mask), question)
    similarity = masked(similarity, question_mask)
    # In Paddle 2.6.2, the gradient of `amax` over one element is uninitialised memory.
    closest = similarity.amax(-1) if question.shape[1] > 1 else similarity.squeeze(-1)
    salience = masked_softmax(closest, passage_mask)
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
        question, passages = self.embed(batch)
        question = self.dropout(self.question_encoder(question, batch.question_lengths))
        fused = []
        for bucket, passage in zip(batch.buckets, batch.split(passages), strict=True):
            own_question = paddle.gather(question, bucket.owners)
            own_mask = paddle.gather(batch.question_mask, bucket.owners)
            passage = self.dropout(self.passage_encoder(passage, bucket.lengths))
            flow = self.dropout(self.attention(passage, bucket.mask, own_question, own_mask))
            fused.append(self.dropout(self.fusion(flow, bucket.lengths)))
        rows = join(fused)  # [rows, 2 * hidden]
        start, end = self.predictor(rows, question, batch)
        return TokenScores(rows, start, end)

    @staticmethod
    def log_softmax(scores: Tensor, batch: Batch) -> Tensor:
        """For a predictor: from a score for each row to one distribution for each question."""
        return grid_log_softmax(batch.to_grid(scores.reshape([-1, 1])).squeeze(-1), batch.mask)
