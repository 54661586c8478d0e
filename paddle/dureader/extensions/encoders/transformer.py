"""A network on a pretrained encoder, which reads question and passage together, in windows."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import paddle
from paddle import Tensor

from dureader.devices.runtime import on_gpu
from dureader.extensions.batches import Batch
from dureader.extensions.encoders.bert import Bert, BertInput, BertSizes
from dureader.extensions.encoders.bert_int8 import Int8Bert
from dureader.extensions.encoders.subwords import Subwords
from dureader.extensions.encoders.vector_cache import Pair, VectorCache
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
        self.window = min(window, sizes.max_position_embeddings - sizes.first_position)
        self.first_id, self.separator_ids = subwords.first_id, subwords.separator_ids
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
        inputs, owned, taken = [], [], 0
        for question, passage in pairs:
            head = np.concatenate([[self.first_id], question, self.separator_ids])
            owned += [taken + 1 + np.arange(len(question))] if self.with_question else []
            for start, stop, low, high in windows(len(passage), self.window - len(head) - 1):
                ids = np.concatenate([head, passage[start:stop], self.separator_ids[:1]])
                inputs.append(BertInput(ids, len(head)))
                owned.append(taken + len(head) + np.arange(low - start, high - start))
                taken += len(ids)
        if self.int8:
            return paddle.to_tensor(self.int8(inputs)[np.concatenate(owned)])
        calls = _calls(inputs, _GPU_TOKENS if on_gpu() else _CPU_TOKENS)
        states = paddle.concat([self(call) for call in calls])  # [tokens of all windows, size]
        return paddle.gather(states, paddle.to_tensor(np.concatenate(owned)))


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
        rows = self.dropout(spread(self.encoder.vectors(pairs_of(batch)), batch)) * ENCODER_SCALE
        if batch.features is not None:
            rows = paddle.concat([feature_rows(batch), rows], axis=1)
        return self.score_spans(rows, batch)


class Window(NamedTuple):
    """Reads a passage from `start` up to `stop`, and speaks for it from `low` up to `high`."""

    start: int
    stop: int
    low: int
    high: int


def windows(length: int, room: int) -> list[Window]:
    """Equal windows that overlap by a quarter of `room`. Each token belongs to exactly one."""
    if length <= room:
        return [Window(0, length, 0, length)]
    overlap = room // 4
    count = -((overlap - length) // (room - overlap))
    starts = [n * (length - overlap) // count for n in range(count + 1)]
    bounds = [0, *(start + overlap // 2 for start in starts[1:-1]), length]
    return [Window(starts[n], starts[n + 1] + overlap, *bounds[n : n + 2]) for n in range(count)]
