"""BERT (Devlin et al. 2019) and its relatives, on windows that are not padded.

The tokens of all windows lie one after another, and only attention looks at one window at a time.
The attributes have PaddleNLP's names, which are the names in a model folder.
"""

import math
from collections.abc import Sequence
from functools import lru_cache, partial

import numpy as np
import paddle
import paddle.nn.functional as F
from paddle import Tensor, nn

from dureader.devices.runtime import on_gpu
from dureader.errors import DuReaderError
from dureader.extensions.encoders.windows import BertInput, BertSizes

_ACTIVATIONS = {
    "gelu": F.gelu,
    "gelu_new": partial(F.gelu, approximate=True),
    "relu": F.relu,
    "silu": F.silu,
    "swish": F.silu,
}


def _unset() -> paddle.ParamAttr:
    """For a weight that is about to be loaded: drawing random ones would take seconds."""
    return paddle.ParamAttr(initializer=nn.initializer.Constant(0.0))


class Dense(nn.Linear):
    """With a rank, it learns a change of that rank (Hu et al. 2021) beside its weight."""

    def __init__(self, inputs: int, outputs: int, rank: int) -> None:
        super().__init__(inputs, outputs, weight_attr=_unset())
        self.rank = rank
        if rank:
            spread = nn.initializer.Normal(std=inputs**-0.5)
            self.lora_down = self.create_parameter([inputs, rank], default_initializer=spread)
            self.lora_up = self.create_parameter([rank, outputs], attr=_unset())

    def forward(self, inputs: Tensor) -> Tensor:
        outputs = F.linear(inputs, self.weight, self.bias)
        if not self.rank:
            return outputs
        return paddle.addmm(outputs, paddle.matmul(inputs, self.lora_down), self.lora_up)

    def merge(self) -> None:
        """Adds the change to the weight, after which it costs no time."""
        if self.rank:
            with paddle.no_grad():
                self.weight.set_value(self.weight + paddle.matmul(self.lora_down, self.lora_up))
            self.rank = 0
            del self.lora_down, self.lora_up


class Embeddings(nn.Layer):
    def __init__(self, sizes: BertSizes) -> None:
        super().__init__()
        self.sizes = sizes
        table = partial(nn.Embedding, embedding_dim=sizes.hidden_size)
        self.word_embeddings = table(sizes.vocab_size, weight_attr=_unset())
        self.position_embeddings = table(sizes.max_position_embeddings, weight_attr=_unset())
        if sizes.type_vocab_size:
            self.token_type_embeddings = table(sizes.type_vocab_size, weight_attr=_unset())
        if sizes.use_task_id:
            self.task_type_embeddings = table(sizes.task_type_vocab_size, weight_attr=_unset())
        self.layer_norm = nn.LayerNorm(sizes.hidden_size, sizes.layer_norm_eps)

    def forward(self, ids: Tensor, positions: Tensor, in_passage: Tensor) -> Tensor:
        vectors = self.word_embeddings(ids)
        vectors += self.position_embeddings(positions + self.sizes.first_position)
        if self.sizes.type_vocab_size:
            types = in_passage * min(self.sizes.type_vocab_size - 1, 1)
            vectors += self.token_type_embeddings(types)
        if self.sizes.use_task_id:
            vectors += self.task_type_embeddings(paddle.to_tensor([self.sizes.task_id]))
        return self.layer_norm(vectors)


class SelfAttention(nn.Layer):
    def __init__(self, sizes: BertSizes, rank: int) -> None:
        super().__init__()
        self.heads, size = sizes.num_attention_heads, sizes.hidden_size
        self.q_proj = Dense(size, size, rank)
        self.k_proj = Dense(size, size, rank)
        self.v_proj = Dense(size, size, rank)
        self.out_proj = Dense(size, size, rank)
        self.dropout = nn.Dropout(sizes.attention_probs_dropout_prob)

    def forward(self, states: Tensor, lengths: list[int]) -> Tensor:
        """A GPU is slowed by many small calls, and a CPU by padding."""
        scale = 1 / math.sqrt(states.shape[1] // self.heads)
        projected = [self.q_proj(states) * scale, self.k_proj(states), self.v_proj(states)]
        attend = self._all_at_once if lengths[1:] and on_gpu() else self._one_by_one
        return self.out_proj(attend(projected, lengths))

    def _one_by_one(self, projected: list[Tensor], lengths: list[int]) -> Tensor:
        attended = []
        for query, key, value in zip(*[self._by_window(p, lengths) for p in projected]):  # noqa: B905, for tracing
            weights = F.softmax(paddle.matmul(query, key, transpose_y=True))
            attended.append(paddle.matmul(self.dropout(weights), value).transpose([1, 0, 2]))
        return paddle.concat(attended).flatten(1)

    def _all_at_once(self, projected: list[Tensor], lengths: list[int]) -> Tensor:
        rows, cells, padding = _padded_layout(tuple(lengths), str(projected[0].place))
        shape = [len(lengths), max(lengths), self.heads, -1]
        query, key, value = (  # [windows, heads, tokens, size of a head]
            paddle.gather(p, rows).reshape(shape).transpose([0, 2, 1, 3]) for p in projected
        )
        scores = paddle.matmul(query, key, transpose_y=True)
        weights = F.softmax(scores + padding.astype(scores.dtype))
        attended = paddle.matmul(self.dropout(weights), value).transpose([0, 2, 1, 3])
        return paddle.gather(attended.reshape([rows.shape[0], -1]), cells)

    def _by_window(self, rows: Tensor, lengths: list[int]) -> list[Tensor]:
        """From [tokens, size] to each window's [heads, tokens, size of a head]."""
        rows = rows.reshape([-1, self.heads, rows.shape[1] // self.heads])
        parts = paddle.split(rows, lengths) if lengths[1:] else [rows]
        return [part.transpose([1, 0, 2]) for part in parts]


@lru_cache(maxsize=1)  # every layer asks for the same
def _padded_layout(lengths: tuple[int, ...], place: str) -> tuple[Tensor, Tensor, Tensor]:
    """Of [windows, tokens]: each cell's row, each row's cell, and what to add to the scores."""
    is_token = np.arange(max(lengths)) < np.array(lengths)[:, None]
    rows, cells = is_token.cumsum() - 1, np.flatnonzero(is_token)
    padding = np.where(is_token, 0, -1e4).astype(np.float32)[:, None, None]  # float16 holds it
    return paddle.to_tensor(rows), paddle.to_tensor(cells), paddle.to_tensor(padding)


class Block(nn.Layer):
    def __init__(self, sizes: BertSizes, rank: int) -> None:
        super().__init__()
        self.self_attn = SelfAttention(sizes, rank)
        self.linear1 = Dense(sizes.hidden_size, sizes.intermediate_size, rank)
        self.linear2 = Dense(sizes.intermediate_size, sizes.hidden_size, rank)
        self.norm1 = nn.LayerNorm(sizes.hidden_size, sizes.layer_norm_eps)
        self.norm2 = nn.LayerNorm(sizes.hidden_size, sizes.layer_norm_eps)
        self.activation = _ACTIVATIONS[sizes.hidden_act]
        self.dropout = nn.Dropout(sizes.hidden_dropout_prob)

    def forward(self, states: Tensor, lengths: list[int]) -> Tensor:
        states = self.norm1(states + self.dropout(self.self_attn(states, lengths)))
        expanded = self.activation(self.linear1(states))
        return self.norm2(states + self.dropout(self.linear2(expanded)))


class Bert(nn.Layer):
    def __init__(self, sizes: BertSizes, lora_rank: int = 0) -> None:
        super().__init__()
        if sizes.hidden_act not in _ACTIVATIONS:
            raise DuReaderError(f"the encoder's activation {sizes.hidden_act} is not supported")
        self.sizes = sizes
        self.embeddings = Embeddings(sizes)
        self.dropout = nn.Dropout(sizes.hidden_dropout_prob)
        blocks = [Block(sizes, lora_rank) for _ in range(sizes.num_hidden_layers)]
        self.encoder = nn.LayerDict({"layers": nn.LayerList(blocks)})
        for weight in self.pretrained_weights().values() if lora_rank else ():
            weight.stop_gradient = weight.is_borrowed = True

    def forward(self, windows: Sequence[BertInput]) -> Tensor:
        """The last hidden states of all windows: [tokens, hidden_size]."""
        inputs = zip(*(window.arrays().values() for window in windows), strict=True)
        ids, positions, types = (paddle.to_tensor(np.concatenate(parts)) for parts in inputs)
        return self.states(ids, positions, types, [len(window.ids) for window in windows])

    def states(self, ids: Tensor, positions: Tensor, types: Tensor, lengths: list[int]) -> Tensor:
        """The length of a lone window is not looked at."""
        states = self.dropout(self.embeddings(ids, positions, types))
        for block in self.encoder["layers"]:
            states = block(states, lengths)
        return states

    def pretrained_weights(self) -> dict[str, Tensor]:
        return {name: weight for name, weight in self.named_parameters() if ".lora_" not in name}

    def merge_adapters(self) -> None:
        for layer in self.sublayers():
            if isinstance(layer, Dense):
                layer.merge()
        for weight in self.parameters():
            vars(weight).pop("is_borrowed", None)
