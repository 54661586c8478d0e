"""What every network is. The prior, decoding, ensembles and the losses rely on nothing else."""

from typing import NamedTuple

from paddle import Tensor, nn

from dureader.baseline.batches import Batch


class TokenScores(NamedTuple):
    rows: Tensor  # [rows, output_size], for the heads
    # [questions, passages, tokens]. A span's log-probability is its start's plus its end's.
    start: Tensor
    end: Tensor
    total: Tensor | None = None  # [questions, 1]: what was subtracted to make those probabilities
    loss: Tensor | None = None  # [questions]: what a user's own network adds


class Network(nn.Layer):
    output_size: int

    def forward(self, batch: Batch) -> TokenScores:
        raise NotImplementedError
