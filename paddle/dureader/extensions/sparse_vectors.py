"""Word vectors of which a step updates only those that it looked up."""

import paddle.nn.functional as F
from paddle import Tensor

from dureader.baseline.layers import WordVectors


class SparseWordVectors(WordVectors):
    """The gradient stops at the vectors that were looked up, and the optimiser takes it from
    `lookups`: neither DataParallel nor loss scaling can handle a sparse one."""

    def __init__(self, words: int, size: int) -> None:
        super().__init__(words, size)
        self.lookups: list[tuple[Tensor, Tensor]] = []  # ids and vectors, since the last step
        self.weight.no_sync = True  # DataParallel leaves it out

    def forward(self, ids: Tensor) -> Tensor:
        vectors = F.embedding(ids, self.weight.detach())
        if self.training:
            vectors.stop_gradient = False
            self.lookups.append((ids, vectors))
        return vectors
