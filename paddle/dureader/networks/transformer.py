"""A pretrained encoder that reads question and passage together, in overlapping windows."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import paddle
from paddle import Tensor, nn

from dureader.devices.runtime import on_gpu
from dureader.encoding.subwords import Subwords
from dureader.encoding.vector_cache import VectorCache
from dureader.errors import UsageError
from dureader.model.importers.encoders import FAMILIES, import_paddlenlp
from dureader.model.recipes import Recipe
from dureader.networks.batch import Batch, padded

Pair = tuple[np.ndarray, np.ndarray]  # the ids of a question and of a passage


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


class WindowedEncoder(nn.Layer):
    def __init__(self, description: dict[str, Any], subwords: Subwords, recipe: Recipe) -> None:
        super().__init__()
        sizes = dict(description)
        self.first_position = sizes.pop("first_position", 0)
        family = getattr(import_paddlenlp(), FAMILIES[sizes.pop("model_type")] + "Model")
        config = family.config_class(**sizes)
        self.window = min(
            recipe.network.window, config.max_position_embeddings - self.first_position
        )
        if self.window < recipe.text.max_q_len + 8:
            raise UsageError(f"the encoder reads {self.window} tokens at once; lower --max_q_len")
        stock = family(config)
        self.embeddings, self.encoder = stock.embeddings, stock.encoder  # the pooler is not used
        for layer in self.sublayers():
            if isinstance(layer, nn.LayerNorm):  # PaddleNLP leaves some at Paddle's default
                layer._epsilon = description.get("layer_norm_eps", 1e-12)
        self.output_size = config.hidden_size
        self.identity = self.window, sorted(description.items())  # with the weights, keys the cache
        self.passage_type = min(config.type_vocab_size - 1, 1)
        self.special_ids = subwords.first_id, subwords.separator_ids
        self.dropout = nn.Dropout(recipe.training.drop_rate)
        self.cache: VectorCache | None = None
        self.frozen = recipe.network.freeze_encoder
        for weight in self.parameters():
            weight.stop_gradient = self.frozen

    def forward(self, batch: Batch) -> Tensor:
        """[rows, output_size]"""
        keys = [key for bucket in batch.order for key in bucket]
        pairs = [(batch.examples[q].question, batch.examples[q].passages[p]) for q, p in keys]
        if self.frozen:
            vectors = paddle.to_tensor(
                np.concatenate(self.frozen_vectors(pairs)).astype(np.float32)
            )
        else:
            vectors = self.read(pairs)
        widths = [len(batch.examples[b[0][0]].passages[b[0][1]]) for b in batch.order for _ in b]
        firsts = np.cumsum([0, *(len(passage) for _, passage in pairs)])
        rows = [
            np.minimum(firsts[n] + np.arange(w), firsts[n + 1] - 1) for n, w in enumerate(widths)
        ]
        return self.dropout(paddle.gather(vectors, paddle.to_tensor(np.concatenate(rows))))

    def frozen_vectors(self, pairs: Sequence[Pair]) -> list[np.ndarray]:
        """In float16, whether they come from the cache or not, so that both give one answer."""
        vectors = []
        for pair in pairs:
            found = self.cache.get(pair) if self.cache else None
            if found is None:
                self.embeddings.eval()
                self.encoder.eval()
                with paddle.no_grad():
                    found = self.read([pair]).numpy().astype(np.float16)
            vectors.append(found)
        return vectors

    def read(self, pairs: Sequence[Pair]) -> Tensor:
        """One vector for each passage token, in order: [tokens, output_size]."""
        first, separators = self.special_ids
        inputs, owned = [], []
        for question, passage in pairs:
            head = 1 + len(question) + len(separators)
            for start, stop, low, high in windows(len(passage), self.window - head - 1):
                ids = np.concatenate(
                    [[first], question, separators, passage[start:stop], separators[:1]]
                )
                inputs.append((ids, head))
                owned.append(head + np.arange(low - start, high - start))
        # On a CPU, padding costs more than batching gains.
        size = len(inputs) if on_gpu() else 1
        parts = []
        for n in range(0, len(inputs), size):
            states = self.states(inputs[n : n + size])  # [windows, tokens, output_size]
            places = [w * states.shape[1] + own for w, own in enumerate(owned[n : n + size])]
            parts.append(
                paddle.gather(states.flatten(0, 1), paddle.to_tensor(np.concatenate(places)))
            )
        return paddle.concat(parts)

    def states(self, inputs: Sequence[tuple[np.ndarray, int]]) -> Tensor:
        """The last hidden states of windows, each given as its ids and where its passage starts."""
        ids = padded([ids for ids, _ in inputs], np.int64)
        positions = np.broadcast_to(np.arange(ids.shape[1]), ids.shape)
        types = (positions >= np.array([[head] for _, head in inputs])) * self.passage_type
        padding = positions >= np.array([[len(ids)] for ids, _ in inputs])
        mask = (
            paddle.to_tensor(padding[:, None, None, :] * np.float32(-1e4))
            if padding.any()
            else None
        )
        embedded = self.embeddings(
            input_ids=paddle.to_tensor(ids),
            token_type_ids=paddle.to_tensor(types),
            position_ids=paddle.to_tensor(positions + self.first_position),
        )
        return self.encoder(embedded, mask)
