"""BM25 (Robertson and Zaragoza 2009). Each function takes numbers or arrays."""

from typing import Any, NamedTuple

import numpy as np


def rarity(holders: Any, size: int) -> Any:
    """Of a term that so many of `size` texts hold."""
    return np.log(1 + (size - holders + 0.5) / (holders + 0.5))


class Bm25(NamedTuple):
    saturation: float  # k1
    length_weight: float  # b

    def strength(self, count: Any, relative_length: Any, elsewhere: Any = 0.0) -> Any:
        """From 0 to 1. `elsewhere` counts the term in a field whose length does not matter."""
        count = count / (1 - self.length_weight + self.length_weight * relative_length) + elsewhere
        return count / (count + self.saturation)
