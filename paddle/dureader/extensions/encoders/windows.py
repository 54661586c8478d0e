"""What an encoder is given: windows of a passage, each after the question. It needs no Paddle."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from dureader.extensions.encoders.subwords import Subwords

Pair = tuple[np.ndarray, np.ndarray]  # the ids of a question and of a passage


class BertSizes(Struct, frozen=True):
    """The defaults are PaddleNLP's, on which stored models rely."""

    num_hidden_layers: int
    vocab_size: int = 30522
    hidden_size: int = 768
    num_attention_heads: int = 12
    intermediate_size: int = 3072
    hidden_act: str = "gelu"
    hidden_dropout_prob: float = 0.1
    attention_probs_dropout_prob: float = 0.1
    max_position_embeddings: int = 512
    first_position: int = 0
    type_vocab_size: int = 16  # 0 in DistilBERT
    layer_norm_eps: float = 1e-12
    use_task_id: bool = False  # ERNIE 3
    task_type_vocab_size: int = 3
    task_id: int = 0

    def window(self, asked: int) -> int:
        return min(asked, self.max_position_embeddings - self.first_position)


class BertInput(NamedTuple):
    ids: np.ndarray
    passage_start: int

    def arrays(self) -> dict[str, np.ndarray]:
        positions = np.arange(len(self.ids), dtype=np.int64)
        types = (positions >= self.passage_start).astype(np.int64)
        return {"ids": self.ids.astype(np.int64), "positions": positions, "types": types}


def inputs_of(
    pairs: Sequence[Pair], subwords: Subwords, window: int, with_question: bool = False
) -> tuple[list[BertInput], np.ndarray]:
    """The windows, and the place of each passage token among the tokens of all windows."""
    inputs, owned, taken = [], [], 0
    for question, passage in pairs:
        head = np.concatenate([[subwords.first_id], question, subwords.separator_ids])
        owned += [taken + 1 + np.arange(len(question))] if with_question else []
        for start, stop, low, high in windows(len(passage), window - len(head) - 1):
            ids = np.concatenate([head, passage[start:stop], subwords.separator_ids[:1]])
            inputs.append(BertInput(ids, len(head)))
            owned.append(taken + len(head) + np.arange(low - start, high - start))
            taken += len(ids)
    return inputs, np.concatenate(owned)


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
