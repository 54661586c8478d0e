"""What can be learnt beside the span, from any network's rows."""

import paddle
import paddle.nn.functional as F
from paddle import Tensor, nn

from dureader.baseline.layers import masked_softmax
from dureader.baseline.traceable import constant
from dureader.data.records import YESNO_LABELS
from dureader.extensions.batches import Batch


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
        strongest = (masked_softmax(10 * constant(signs), mask.unsqueeze(1)) * signs).sum(-1)
        # More tokens give more spans, which is no evidence of an answer.
        length = mask.astype("float32").sum(1, keepdim=True).log()
        evidence = paddle.concat([at_answers, strongest, length / 5], axis=1)
        none = self.score(evidence).astype("float32")
        return (-none if total is None else total - self.FIRST_TOTAL - none).squeeze(1)
