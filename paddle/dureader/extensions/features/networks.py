"""Networks that read each token's features: a small one, and BiDAF."""

import paddle
from paddle import Tensor, nn

from dureader.baseline.bidaf import BiDAF
from dureader.baseline.layers import WordVectors
from dureader.extensions.batches import Batch
from dureader.extensions.features.columns import CATEGORIES
from dureader.extensions.network import Scores
from dureader.extensions.span_scorer import SpanScorer

PROJECTION = 64


def feature_size(columns: int) -> int:
    return sum(CATEGORIES) + columns - len(CATEGORIES)


def feature_rows(batch: Batch) -> Tensor:
    """[rows, feature_size]: categories one-hot, and amounts from 0 to 1."""
    features = batch.features
    assert features is not None
    offsets = paddle.to_tensor([sum(CATEGORIES[:n]) for n in range(len(CATEGORIES))])
    values = features.astype("float32")
    places = values[:, : len(CATEGORIES)].astype("int64") + offsets
    rows, width = features.shape[0], sum(CATEGORIES)
    cells = (places + paddle.arange(rows).unsqueeze(1) * width).flatten()
    one_hot = paddle.scatter(paddle.zeros([rows * width]), cells, paddle.ones(cells.shape))
    return paddle.concat(
        [one_hot.reshape([rows, width]), values[:, len(CATEGORIES) :] / 255], axis=1
    )


def with_features(rows: Tensor, projection: nn.Layer, batch: Batch) -> Tensor:
    return paddle.concat([rows, projection(feature_rows(batch)).astype(rows.dtype)], axis=1)


def feature_bidaf(
    kind: type[BiDAF], words: WordVectors, features: int, hidden: int, dropout: float
) -> BiDAF:
    """BiDAF, or a user's subclass of it, with features beside each passage token's vector."""

    class FeatureBiDAF(kind):  # type: ignore[valid-type, misc]
        def embed(self, batch: Batch) -> tuple[Tensor, Tensor]:
            question, rows = super().embed(batch)
            return question, with_features(rows, self.features, batch)

    projection = nn.Linear(features, PROJECTION)  # first, so that a seed draws the same weights
    words.passage_size += PROJECTION
    network = FeatureBiDAF(words, hidden, dropout)
    network.features = projection
    return network


class FeatureNetwork(SpanScorer):
    def __init__(
        self,
        words: WordVectors | None,
        features: int,
        hidden: int,
        dropout: float,
        span_limit: int | None,
    ) -> None:
        size = features if words is None else features + words.size
        super().__init__(size, hidden, dropout, span_limit)
        self.words = words

    def forward(self, batch: Batch) -> Scores:
        rows = feature_rows(batch)
        if self.words is not None:
            rows = paddle.concat([rows, self.dropout(self.words(batch.ids))], axis=1)
        return self.score_spans(rows, batch)
