"""Words and their ids."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from dureader.data.records import SPLITTER
from dureader.files.stored import read_json
from dureader.files.writing import write_json

RESERVED = ("<blank>", "<unk>", SPLITTER)
BLANK_ID, UNKNOWN_ID = 0, 1
MIN_COUNT = 2
FILE = "vocab.json"


class Vocabulary:
    def __init__(self, tokens: Iterable[str]) -> None:
        self.tokens = list(tokens)
        self.ids = {token: number for number, token in enumerate(self.tokens)}

    def __len__(self) -> int:
        return len(self.tokens)

    @classmethod
    def from_counts(cls, counts: Counter[str]) -> "Vocabulary":
        """The commonest first, so that a smaller vocabulary is the start of a larger one."""
        words = [word for word, n in counts.items() if n >= MIN_COUNT and word not in RESERVED]
        return cls([*RESERVED, *sorted(words, key=lambda word: (-counts[word], word))])

    @classmethod
    def load(cls, folder: Path) -> "Vocabulary":
        return cls(read_json(folder / FILE, list[str]))

    def save(self, folder: Path) -> None:
        write_json(folder / FILE, self.tokens)

    def limited(self, size: int) -> "Vocabulary":
        """The first `size` entries, or all for 0."""
        if size == 0 or size >= len(self):
            return self
        return Vocabulary(self.tokens[: max(size, len(RESERVED))])

    def encode(self, tokens: Iterable[str]) -> NDArray[np.int32]:
        find = self.ids.get
        return np.array([find(token.lower(), UNKNOWN_ID) for token in tokens], dtype=np.int32)
