"""Puts a user's class behind the protocol: vectors before it, and one softmax after it."""

import numpy as np
import paddle
from paddle import Tensor, nn

from dureader.baseline.batches import Slot, join
from dureader.baseline.examples import padded
from dureader.baseline.layers import WordVectors
from dureader.baseline.network import Network
from dureader.errors import UsageError
from dureader.extensions.batches import Batch, make_batch
from dureader.extensions.encoders.transformer import WindowedEncoder, pairs_of
from dureader.extensions.features.networks import feature_rows
from dureader.extensions.network import Scores
from dureader.extensions.own_network import NetworkInput, NetworkSizes, find_class
from dureader.extensions.span_scorer import separate_ends


class OwnNetwork(Network):
    def __init__(
        self,
        name: str,
        vectors: WordVectors | WindowedEncoder,
        features: int,
        hidden: int,
        dropout: float,
    ) -> None:
        super().__init__()
        kind = find_class(name)
        if not issubclass(kind, nn.Layer):
            raise UsageError(f"--network {name}: the class must be a paddle.nn.Layer")
        self.class_name = name
        self.words = vectors if isinstance(vectors, WordVectors) else None
        self.encoder = vectors if isinstance(vectors, WindowedEncoder) else None
        if isinstance(vectors, WindowedEncoder):
            vectors.with_question, size = True, vectors.sizes.hidden_size
        else:
            size = vectors.size
        self.own = kind(NetworkSizes(size, size + features, hidden, dropout))
        self.output_size = size + features + 2

    def forward(self, batch: Batch) -> Scores:
        if not getattr(self.own, "whole_questions", False) or len(batch.buckets) == 1:
            return self._scores(batch)
        together = make_batch(batch.examples, buckets=1)
        scores = self._scores(together)
        same_rows = paddle.gather(together.grid.flatten(), batch.cells)
        return scores._replace(rows=paddle.gather(scores.rows, same_rows))

    def _scores(self, batch: Batch) -> Scores:
        questions, rows = self._vectors(batch)
        if batch.features is not None:
            rows = paddle.concat([rows, feature_rows(batch)], axis=1)
        scores, losses, first = [], [], 0
        ids = batch.split(batch.ids.unsqueeze(1))
        for bucket, passage, passage_ids in zip(batch.buckets, batch.split(rows), ids, strict=True):
            slots = batch.slots[first : first + passage.shape[0]]
            given = NetworkInput(
                passage,
                bucket.lengths,
                bucket.mask,
                questions[first : first + len(slots)],
                paddle.gather(batch.question_lengths, bucket.owners),
                paddle.gather(batch.question_mask, bucket.owners),
                passage_ids.squeeze(-1),
                paddle.gather(batch.question_ids, bucket.owners),
                bucket.owners,
                _answer_mask(batch, slots) if self.training else None,
            )
            own_scores, own_loss = self._checked(self.own(given), bucket.mask.shape)
            scores.append(own_scores)
            losses += [] if own_loss is None else [_by_question(own_loss, slots, batch)]
            first += len(slots)
        rows = paddle.concat([rows, join(scores)], axis=1)
        result = separate_ends(rows, batch.to_grid(join(scores)), batch.may_start)
        return result._replace(loss=paddle.add_n(losses) if losses else None)

    def _vectors(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """Each passage's question, [passages, question tokens, size], and the rows."""
        if self.encoder is None:
            assert self.words is not None
            questions, rows = self.words.of_batch(batch)
            owners = paddle.to_tensor([slot.question for slot in batch.slots])
            return paddle.gather(questions, owners), rows
        pairs = pairs_of(batch)
        vectors = self.encoder.vectors(pairs)  # of each pair: the question's, then the passage's
        ends = np.cumsum([len(ids) for pair in pairs for ids in pair])
        parts = np.split(np.arange(ends[-1]), ends[:-1])
        of_questions = paddle.to_tensor(padded(parts[::2], np.int64))
        questions = paddle.gather(vectors, of_questions.flatten()).reshape(
            [*of_questions.shape, -1]
        )
        return questions, paddle.gather(vectors, batch.as_rows(parts[1::2]))

    def _checked(self, found: object, shape: list[int]) -> tuple[Tensor, Tensor | None]:
        scores, loss = (
            found if isinstance(found, tuple | list) and len(found) == 2 else (found, None)
        )
        if list(getattr(scores, "shape", [])) != [*shape, 2]:
            raise UsageError(
                f"--network {self.class_name}: forward must return a tensor of the shape "
                "[passages, tokens, 2], with a start and an end score for each token; "
                "or that and a loss"
            )
        if loss is not None and (
            not isinstance(loss, Tensor) or list(loss.shape) not in ([], [1], shape[:1])
        ):
            raise UsageError(
                f"--network {self.class_name}: a loss is a tensor of one value, or of [passages]"
            )
        return paddle.cast(scores, "float32"), loss


def _answer_mask(batch: Batch, slots: list[Slot]) -> Tensor:
    mask = np.zeros((len(slots), slots[0].length), np.float32)
    for number, slot in enumerate(slots):
        for target in batch.examples[slot.question].targets:
            if target.passage == slot.passage:
                mask[number, target.start : target.end + 1] = 1
    return paddle.to_tensor(mask)


def _by_question(loss: Tensor, slots: list[Slot], batch: Batch) -> Tensor:
    """Each question gets the mean over its passages: [questions]. One value counts for them all."""
    shares = np.zeros((len(batch.examples), len(slots)), np.float32)
    for number, slot in enumerate(slots):
        shares[slot.question, number] = 1 / len(batch.examples[slot.question].passages)
    return (paddle.to_tensor(shares) * loss.astype("float32")).sum(1)
