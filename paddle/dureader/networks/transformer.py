"""A network on a pretrained encoder, which reads question and passage together, in windows."""

from collections.abc import Iterator, Sequence

import numpy as np
import paddle
from paddle import Tensor

from dureader.devices.runtime import on_gpu
from dureader.encoding.subwords import Subwords
from dureader.encoding.vector_cache import Pair, VectorCache
from dureader.encoding.windows import windows
from dureader.networks.batch import Batch
from dureader.networks.bert import Bert, BertInput, BertSizes
from dureader.networks.bert_int8 import Int8Bert
from dureader.networks.layers import expand_features
from dureader.networks.protocol import TokenScores
from dureader.networks.span_scorer import SpanScorer
from dureader.networks.weights import assign_weights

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

    def take_span_head(self, weight: np.ndarray) -> None:
        """That of a ready-made reader. Its bias would change no softmax."""
        assign_weights(
            {"qa_outputs": self.linear.weight}, {"qa_outputs": weight / ENCODER_SCALE}, "the model"
        )

    def forward(self, batch: Batch) -> TokenScores:
        rows = self.dropout(batch.spread(self.encoder.vectors(pairs_of(batch)))) * ENCODER_SCALE
        if batch.features is not None:
            rows = paddle.concat([expand_features(batch.features), rows], axis=1)
        return self.score_spans(rows, batch)
