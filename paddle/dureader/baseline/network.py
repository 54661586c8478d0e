"""What every network is. The prior, decoding, ensembles and the losses rely on nothing else."""

from typing import Any, NamedTuple

from paddle import Tensor, nn


class TokenScores(NamedTuple):
    rows: Tensor  # [rows, output_size], for the heads
    # [questions, passages, tokens]. A span's log-probability is its start's plus its end's.
    start: Tensor
    end: Tensor


class Network(nn.Layer):
    output_size: int

    def forward(self, batch: Any) -> tuple:
        """From a `Batch` to `TokenScores`. An extension may add fields to both."""
        raise NotImplementedError
