"""What can be learnt beside the span, from any network's rows."""

from collections.abc import Container
from typing import NamedTuple

import paddle
import paddle.nn.functional as F
from paddle import Tensor, nn

from dureader.baseline.batches import Batch
from dureader.baseline.layers import log_add_exp, masked_softmax, over_window
from dureader.baseline.network import Network
from dureader.data.records import YESNO_LABELS


class SelectionHead(nn.Layer):
    """Attention pooling over each passage, then one logit (Liu et al. 2018)."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.projection = nn.Linear(size, 2)  # pooling is linear, so it can follow the projection

    def forward(self, rows: Tensor, batch: Batch) -> Tensor:
        grid = batch.to_grid(self.projection(rows))
        return (masked_softmax(grid[:, :, :, 0], batch.mask) * grid[:, :, :, 1]).sum(-1)


class YesNoHead(nn.Layer):
    """Reads the label from the first tokens of the likely answers."""

    TOKENS = 16

    def __init__(self, size: int) -> None:
        super().__init__()
        self.projection = nn.Linear(size, len(YESNO_LABELS))

    def forward(self, rows: Tensor, starts: Tensor, batch: Batch) -> Tensor:
        started = F.softmax(starts.flatten(1)).reshape(starts.shape).cumsum(-1)
        earlier = paddle.concat([paddle.zeros([*starts.shape[:2], self.TOKENS]), started], axis=2)
        weights = (started - earlier[:, :, : -self.TOKENS]) * batch.mask.astype("float32")
        return (weights.unsqueeze(-1) * batch.to_grid(self.projection(rows))).sum([1, 2]) / 4


class NoAnswerHead(nn.Layer):
    """The logit that there is an answer: the spans' summed score, less a score for having none.

    The latter is read from where the likely answers start, and from the most telling tokens.
    """

    SIZE = 16
    FIRST_TOTAL = 9.0  # about the logarithm of the number of spans, so that it starts near 0

    def __init__(self, size: int) -> None:
        super().__init__()
        zero = paddle.ParamAttr(initializer=nn.initializer.Constant(0.0))
        self.projection = nn.Linear(size, self.SIZE)
        self.score = nn.Linear(2 * self.SIZE + 1, 1, weight_attr=zero)

    def forward(self, rows: Tensor, starts: Tensor, total: Tensor | None, batch: Batch) -> Tensor:
        grid = batch.to_grid(paddle.tanh(self.projection(rows))).flatten(1, 2)  # [.., cells, SIZE]
        chances, mask = F.softmax(starts.flatten(1)), batch.mask.flatten(1)
        at_answers = paddle.matmul(chances.unsqueeze(1), grid).squeeze(1)
        # A soft maximum: on a CPU, the gradient of `amax` would take a quarter of a step.
        signs = grid.transpose([0, 2, 1])
        strongest = (masked_softmax(10 * signs.detach(), mask.unsqueeze(1)) * signs).sum(-1)
        # More tokens give more spans, which is no evidence of an answer.
        length = mask.astype("float32").sum(1, keepdim=True).log()
        evidence = paddle.concat([at_answers, strongest, length / 5], axis=1)
        none = self.score(evidence).astype("float32")
        return (-none if total is None else total - self.FIRST_TOTAL - none).squeeze(1)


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
