"""A network on a pretrained encoder, which reads question and passage together, in windows."""

from collections.abc import Iterator, Sequence

import numpy as np
import paddle
from paddle import Tensor

from dureader.devices.runtime import on_gpu
from dureader.extensions.batches import Batch
from dureader.extensions.encoders.bert import Bert
from dureader.extensions.encoders.bert_int8 import Int8Bert
from dureader.extensions.encoders.subwords import Subwords
from dureader.extensions.encoders.vector_cache import VectorCache
from dureader.extensions.encoders.windows import BertInput, BertSizes, Pair, inputs_of
from dureader.extensions.features.networks import feature_rows
from dureader.extensions.network import Scores
from dureader.extensions.span_scorer import SpanScorer

# Hundreds of dense inputs would outrun the few sparse features, at a rate that suits those.
ENCODER_SCALE = 0.1
# Tokens in one call. It bounds the memory of prediction, and on a CPU it suits the caches.
_CPU_TOKENS, _GPU_TOKENS = 768, 8192


class WindowedEncoder(Bert):
    """Gives each token of a passage one vector, from the window that it is further inside."""

    def __init__(self, sizes: BertSizes, subwords: Subwords, window: int, lora_rank: int) -> None:
        super().__init__(sizes, lora_rank)
        self.window, self.subwords = sizes.window(window), subwords
        self.cache: VectorCache | None = None  # only a frozen one has it
        self.int8: Int8Bert | None = None  # it then computes in place of the layers
        self.with_question = False  # a passage's vectors then come after its question's
        self.is_frozen = False

    def freeze(self) -> None:
        self.is_frozen = True
        for weight in self.parameters():
            weight.stop_gradient = True

    def vectors(self, pairs: Sequence[Pair]) -> Tensor:
        """One for each passage token, in order: [tokens, hidden_size]."""
        if not self.is_frozen:
            return self.read(pairs).astype("float32")
        found = [self.frozen_vectors(pair) for pair in pairs]
        return paddle.to_tensor(np.concatenate(found).astype(np.float32))

    def frozen_vectors(self, pair: Pair) -> np.ndarray:
        """In float16, whether they come from the cache or not, so that both give one answer."""
        if self.cache and (found := self.cache.get(pair)) is not None:
            return found
        self.eval()
        with paddle.no_grad():
            return np.asarray(self.read([pair]).astype("float32").numpy(), np.float16)

    def read(self, pairs: Sequence[Pair]) -> Tensor:
        inputs, owned = inputs_of(pairs, self.subwords, self.window, self.with_question)
        if self.int8:
            return paddle.to_tensor(self.int8(inputs)[owned])
        calls = _calls(inputs, _GPU_TOKENS if on_gpu() else _CPU_TOKENS)
        states = paddle.concat([self(call) for call in calls])  # [tokens of all windows, size]
        return paddle.gather(states, paddle.to_tensor(owned))


def pairs_of(batch: Batch) -> list[Pair]:
    """Each passage with its question, in the order of the rows."""
    examples = [batch.examples[slot.question] for slot in batch.slots]
    return [
        (example.question, example.passages[slot.passage])
        for example, slot in zip(examples, batch.slots, strict=True)
    ]


def spread(tokens: Tensor, batch: Batch) -> Tensor:
    """From the real tokens of the slots, [tokens, size], to [rows, size]."""
    ends = np.cumsum([slot.length for slot in batch.slots])
    return paddle.gather(tokens, batch.as_rows(np.split(np.arange(ends[-1]), ends[:-1])))


def _calls(inputs: list[BertInput], most_tokens: int) -> Iterator[list[BertInput]]:
    call: list[BertInput] = []
    for window in inputs:
        if call and sum(len(taken.ids) for taken in [*call, window]) > most_tokens:
            yield call
            call = []
        call.append(window)
    yield call


class TransformerNetwork(SpanScorer):
    def __init__(
        self,
        encoder: WindowedEncoder,
        features: int,
        hidden: int,
        dropout: float,
        span_limit: int | None,
    ) -> None:
        super().__init__(features + encoder.sizes.hidden_size, hidden, dropout, span_limit)
        self.encoder = encoder

    def forward(self, batch: Batch) -> Scores:
        return self.score_vectors(spread(self.encoder.vectors(pairs_of(batch)), batch), batch)

    def score_vectors(self, rows: Tensor, batch: Batch) -> Scores:
        rows = self.dropout(rows) * ENCODER_SCALE
        if batch.features is not None:
            rows = paddle.concat([feature_rows(batch), rows], axis=1)
        return self.score_spans(rows, batch)
