"""Puts a user's class behind the protocol: word vectors before it, and one softmax after it."""

import paddle
from paddle import nn

from dureader.errors import UsageError
from dureader.networks.batch import Batch, join
from dureader.networks.layers import WordVectors, embed, expand_features
from dureader.networks.own import NetworkInput, NetworkSizes, find_class
from dureader.networks.protocol import Network, TokenScores
from dureader.networks.span_scorer import separate_ends


class OwnNetwork(Network):
    def __init__(
        self, name: str, words: WordVectors, features: int, hidden: int, dropout: float
    ) -> None:
        super().__init__()
        kind = find_class(name)
        if not issubclass(kind, nn.Layer):
            raise UsageError(f"--network {name}: the class must be a paddle.nn.Layer")
        self.class_name, self.words = name, words
        self.own = kind(NetworkSizes(words.size, words.size + features, hidden, dropout))
        self.output_size = words.size + features + 2

    def forward(self, batch: Batch) -> TokenScores:
        question, rows = embed(self.words, None, batch)
        if batch.features is not None:
            rows = paddle.concat([rows, expand_features(batch.features)], axis=1)
        scores = []
        for bucket, passage in zip(batch.buckets, batch.split(rows), strict=True):
            own_question = [
                paddle.gather(values, bucket.owners)
                for values in (question, batch.question_lengths, batch.question_mask)
            ]
            found = self.own(NetworkInput(passage, bucket.lengths, bucket.mask, *own_question))
            if list(getattr(found, "shape", [])) != [*bucket.mask.shape, 2]:
                raise UsageError(
                    f"--network {self.class_name}: forward must return one tensor of the shape "
                    "[passages, tokens, 2], with a start and an end score for each token"
                )
            scores.append(found.astype("float32"))
        rows = paddle.concat([rows, join(scores)], axis=1)
        return separate_ends(rows, batch.to_grid(join(scores)), batch.may_start)
