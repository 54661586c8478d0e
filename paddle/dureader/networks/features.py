"""A network with few parameters, which reads each token's features."""

import paddle

from dureader.networks.batch import Batch
from dureader.networks.layers import WordVectors, expand_features
from dureader.networks.protocol import TokenScores
from dureader.networks.span_scorer import SpanScorer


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

    def forward(self, batch: Batch) -> TokenScores:
        rows = expand_features(batch.features)
        if self.words is not None:
            rows = paddle.concat([rows, self.dropout(self.words(batch.ids))], axis=1)
        return self.score_spans(rows, batch)
