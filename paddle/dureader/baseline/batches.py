"""A batch of questions, laid out so that little of it is padding.

Passages are sorted by length into buckets, and each bucket is padded to its longest. The tokens
of all buckets, one after another, are the batch's *rows*. Scores live on a *grid* of
[questions, passages, tokens]; `grid` and `cells` lead from one layout to the other.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

import numpy as np
import paddle
from paddle import Tensor

from dureader.baseline.examples import Example, padded

E = TypeVar("E", bound=Example)


class Slot(NamedTuple):
    """Where a passage lies among the rows."""

    question: int
    passage: int
    first_row: int
    length: int


@dataclass
class Bucket:
    lengths: Tensor  # [passages]
    owners: Tensor  # [passages], the question of each
    mask: Tensor  # [passages, tokens]


@dataclass
class Batch(Generic[E]):
    examples: Sequence[E]
    question_ids: Tensor  # [questions, question tokens]
    question_lengths: Tensor  # [questions]
    question_mask: Tensor  # [questions, question tokens]
    buckets: list[Bucket]
    slots: list[Slot]  # in the order of the rows, so the longest first
    ids: Tensor  # [rows]
    grid: Tensor  # [questions, passages, tokens], the row of each cell
    mask: Tensor  # [questions, passages, tokens], true for a real token
    cells: Tensor  # [rows], each row's place in the flat grid
    owners: Tensor  # [rows], each row's question; -1 for padding

    def split(self, rows: Tensor) -> list[Tensor]:
        """From [rows, size] to each bucket's [passages, tokens, size]."""
        shapes = [bucket.mask.shape for bucket in self.buckets]
        parts = (
            paddle.split(rows, [count * length for count, length in shapes])
            if shapes[1:]
            else [rows]
        )
        return [part.reshape([*shape, -1]) for part, shape in zip(parts, shapes, strict=True)]

    def as_rows(self, passages: Sequence[np.ndarray]) -> Tensor:
        """From an array for each slot, [tokens, ...], to [rows, ...]. Padding is 0."""
        rows = np.zeros((self.ids.shape[0], *passages[0].shape[1:]), passages[0].dtype)
        for slot, values in zip(self.slots, passages, strict=True):
            rows[slot.first_row : slot.first_row + slot.length] = values
        return paddle.to_tensor(rows)

    def to_grid(self, rows: Tensor) -> Tensor:
        """From [rows, size] to [questions, passages, tokens, size], in float32."""
        taken = paddle.gather(rows.astype("float32"), self.grid.flatten())
        return taken.reshape([*self.grid.shape, rows.shape[-1]])


def join(buckets: Sequence[Tensor]) -> Tensor:
    """From each bucket's [passages, tokens, size] to [rows, size]."""
    rows = [bucket.flatten(0, 1) for bucket in buckets]
    return paddle.concat(rows) if rows[1:] else rows[0]


def make_batch(examples: Sequence[Example], buckets: int) -> Batch:
    """Every example must have a passage."""
    lengths = {
        (q, p): len(ids)
        for q, example in enumerate(examples)
        for p, ids in enumerate(example.passages)
    }
    order = _bucketed(lengths, buckets)
    shape = len(examples), max(len(e.passages) for e in examples), max(lengths.values())
    size = sum(len(keys) * lengths[keys[0]] for keys in order)
    grid, mask = np.zeros(shape, np.int64), np.zeros(shape, bool)
    ids = np.zeros(size, np.int64)
    cells = np.zeros(size, np.int64)
    owners = np.full(size, -1, np.int64)
    first, slots = 0, []
    for keys in order:
        for q, p in keys:
            length = lengths[q, p]
            rows, positions = slice(first, first + length), np.arange(length)
            grid[q, p, :length], mask[q, p, :length] = first + positions, True
            ids[rows], owners[rows] = examples[q].passages[p], q
            cells[rows] = (q * shape[1] + p) * shape[2] + positions
            slots.append(Slot(q, p, first, length))
            first += lengths[keys[0]]
    question_lengths = np.array([len(example.question) for example in examples])
    return Batch(
        examples,
        paddle.to_tensor(padded([example.question for example in examples], np.int64)),
        paddle.to_tensor(question_lengths),
        _length_mask(question_lengths),
        [_bucket(keys, np.array([lengths[key] for key in keys])) for keys in order],
        slots,
        paddle.to_tensor(ids),
        *map(paddle.to_tensor, (grid, mask, cells, owners)),
    )


def _bucket(keys: list[tuple[int, int]], lengths: np.ndarray) -> Bucket:
    owners = np.array([question for question, _ in keys])
    return Bucket(paddle.to_tensor(lengths), paddle.to_tensor(owners), _length_mask(lengths))


def _length_mask(lengths: np.ndarray) -> Tensor:
    """As 0 and 1, because Paddle 2.6 cannot gather booleans."""
    return paddle.to_tensor((np.arange(lengths.max()) < lengths[:, None]).astype(np.float32))


def _bucketed(lengths: dict[tuple[int, int], int], buckets: int) -> list[list[tuple[int, int]]]:
    """Longest first. Cuts, again and again, where that saves the most padding."""
    keys = sorted(lengths, key=lambda key: -lengths[key])
    sizes = np.array([lengths[key] for key in keys])
    cuts = [0, len(keys)]
    for _ in range(buckets - 1):
        saved = np.concatenate(
            [
                (sizes[low] - sizes[low:high]) * np.arange(high - low, 0, -1)
                for low, high in zip(cuts, cuts[1:], strict=False)
            ]
        )
        if saved.max() < sizes[saved.argmax()]:  # too little to pay for another LSTM call
            break
        cuts = sorted([*cuts, int(saved.argmax())])
    return [keys[low:high] for low, high in zip(cuts, cuts[1:], strict=False)]
