"""Any network, with the heads that its recipe asks for, and its decoding."""

from collections.abc import Container
from typing import NamedTuple

import paddle
from paddle import Tensor, nn

from dureader import extensions
from dureader.baseline import pipeline
from dureader.baseline.decoding import apply_rank_prior
from dureader.baseline.layers import log_add_exp, over_window
from dureader.baseline.network import Network
from dureader.baseline.traceable import constant
from dureader.extensions.batches import Batch


class Scores(NamedTuple):
    """`TokenScores`, and what a network may add to them."""

    rows: Tensor
    start: Tensor
    end: Tensor
    total: Tensor | None = None  # [questions, 1]: what was subtracted to make those probabilities
    loss: Tensor | None = None  # [questions]: what a user's own network adds


class Output(NamedTuple):  # a tuple, because DataParallel looks for tensors in no other class
    start: Tensor  # [questions, passages, tokens], given that there is an answer
    end: Tensor
    selection: Tensor | None = None  # [questions, passages], logits
    yesno: Tensor | None = None  # [questions, 3], logits
    answerable: Tensor | None = None  # [questions], logits
    loss: Tensor | None = None  # [questions]: what a user's own network adds


class WithHeads(nn.Layer):
    def __init__(
        self, network: Network, max_a_len: int, selection: bool, yesno: bool, no_answer: bool
    ) -> None:
        super().__init__()
        self.network, self.max_a_len = network, max_a_len
        self.selection = extensions.heads.SelectionHead(network.output_size) if selection else None
        self.yesno = extensions.heads.YesNoHead(network.output_size) if yesno else None
        self.no_answer = extensions.heads.NoAnswerHead(network.output_size) if no_answer else None

    def forward(self, batch: Batch) -> Output:
        return self.with_heads(Scores(*self.network(batch)), batch)

    def with_heads(self, scores: Scores, batch: Batch) -> Output:
        rows, start, end, total, loss = scores
        selection = None if self.selection is None else self.selection(rows, batch)
        if self.yesno is None and self.no_answer is None:
            return Output(start, end, selection, loss=loss)
        starts = constant(start) + over_window(constant(end), self.max_a_len, log_add_exp)
        yesno = None if self.yesno is None else self.yesno(rows, starts, batch)
        answerable = None if self.no_answer is None else self.no_answer(rows, starts, total, batch)
        return Output(start, end, selection, yesno, answerable, loss)

    def weights(self) -> dict[str, Tensor]:
        """By the names in a model folder. Unlike `state_dict`, it lists an LSTM's weights once."""
        reading = {f"reader.{name}": weight for name, weight in self.network.named_parameters()}
        return reading | {k: v for k, v in self.named_parameters() if not k.startswith("network.")}

    def stored_buffers(self) -> dict[str, Tensor]:
        """Only a user's own network has any. They are those that its `state_dict` has."""
        kept = self.network.state_dict()
        return {f"reader.{name}": b for name, b in self.network.named_buffers() if name in kept}

    def trained(self) -> dict[str, Tensor]:
        weights = self.weights().items()
        return {k: w for k, w in weights if not w.stop_gradient and not hasattr(w, "stays_zero")}

    def stored_weights(self, leave_out: Container[str] = ()) -> dict[str, Tensor]:
        """What a model folder holds: all but those borrowed from an encoder that it only names."""
        return {
            name: weight
            for name, weight in self.weights().items()
            if not hasattr(weight, "is_borrowed") and name.split(".")[0] not in leave_out
        }


def decode(
    output: Output, mask: Tensor, prior: Tensor, max_a_len: int, samples: int, count: int
) -> tuple[Tensor, Tensor]:
    """The `samples` for a consensus, and then the likeliest spans. It gives their passages, starts
    and ends, [questions, spans, 3], and their scores."""
    found = [pipeline.answers_of(output.start, output.end, mask, prior, max_a_len, count)]
    if samples:
        start = apply_rank_prior(output.start, prior)
        found.insert(
            0, extensions.consensus.sampled_spans(start, output.end, mask, max_a_len, samples)
        )
    places = [paddle.stack([spans.passage, spans.start, spans.end], axis=-1) for spans in found]
    return paddle.concat(places, axis=1), paddle.concat([spans.score for spans in found], axis=1)
