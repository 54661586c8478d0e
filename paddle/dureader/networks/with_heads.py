"""A network and its optional heads: a batch in, distributions out."""

from collections.abc import Container
from typing import NamedTuple

from paddle import Tensor, nn

from dureader.networks.batch import Batch
from dureader.networks.heads import NoAnswerHead, SelectionHead, YesNoHead
from dureader.networks.layers import log_add_exp, over_window
from dureader.networks.protocol import Network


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
        self.selection = SelectionHead(network.output_size) if selection else None
        self.yesno = YesNoHead(network.output_size) if yesno else None
        self.no_answer = NoAnswerHead(network.output_size) if no_answer else None

    def forward(self, batch: Batch) -> Output:
        rows, start, end, total, loss = self.network(batch)
        selection = None if self.selection is None else self.selection(rows, batch)
        if self.yesno is None and self.no_answer is None:
            return Output(start, end, selection, loss=loss)
        starts = start.detach() + over_window(end.detach(), self.max_a_len, log_add_exp)
        yesno = None if self.yesno is None else self.yesno(rows, starts, batch)
        answerable = None if self.no_answer is None else self.no_answer(rows, starts, total, batch)
        return Output(start, end, selection, yesno, answerable, loss)

    def weights(self) -> dict[str, Tensor]:
        """By the names in a model folder. Unlike `state_dict`, it lists an LSTM's weights once."""
        reading = {f"reader.{name}": weight for name, weight in self.network.named_parameters()}
        return reading | {k: v for k, v in self.named_parameters() if not k.startswith("network.")}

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
