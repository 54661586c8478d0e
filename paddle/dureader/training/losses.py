"""The losses. Each gives one value to a question."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import paddle
import paddle.nn.functional as F
from paddle import Tensor

from dureader.corpus.records import YESNO_LABELS
from dureader.model.batch import Batch, padded
from dureader.model.layers import masked_softmax
from dureader.model.network import Output
from dureader.model.recipes import Recipe
from dureader.preprocess.examples import Example
from dureader.scoring.metrics import rouge_l

RISK_BOUNDARIES = 12  # candidates pair this many of the likeliest starts and ends


@dataclass
class Labels:
    starts: Tensor  # [questions, answers], cells of a question's flat grid
    ends: Tensor
    weights: Tensor  # [questions, answers]; each row sums to 1
    selected: Tensor  # [questions, passages]
    present: Tensor  # [questions, passages], 1 where there is a passage
    yesno: Tensor  # [questions, 3], one-hot, or zero without a label


def make_labels(batch: Batch) -> Labels:
    length, examples = batch.mask.shape[2], batch.examples
    targets = [example.targets for example in examples]
    matches = padded([[target.match for target in own] for own in targets], np.float32)
    arrays = (
        padded([[t.passage * length + t.start for t in own] for own in targets], np.int64),
        padded([[t.passage * length + t.end for t in own] for own in targets], np.int64),
        matches / matches.sum(1, keepdims=True),
        padded([example.selected for example in examples], np.float32),
        padded([[1] * len(example.passages) for example in examples], np.float32),
        np.equal.outer([e.yesno for e in examples], range(len(YESNO_LABELS))).astype(np.float32),
    )
    return Labels(*map(paddle.to_tensor, arrays))


def total_loss(output: Output, labels: Labels, batch: Batch, recipe: Recipe) -> Tensor:
    loss = span_loss(output, labels)
    if output.selection is not None:
        loss = loss + selection_loss(output.selection, labels)
    if output.yesno is not None:
        loss = loss - (F.log_softmax(output.yesno) * labels.yesno).sum(1)
    if recipe.training.risk_weight:
        risk = risk_loss(output, batch.examples, recipe.decoding.max_a_len)
        loss = loss + recipe.training.risk_weight * risk
    return loss


def span_loss(output: Output, labels: Labels) -> Tensor:
    """-log p_start - log p_end, averaged over the answers by how well each span matches."""
    return -(_log_probability(output, labels.starts, labels.ends) * labels.weights).sum(1)


def selection_loss(logits: Tensor, labels: Labels) -> Tensor:
    """Cross-entropy against `is_selected`, averaged over a question's passages."""
    entropy = F.binary_cross_entropy_with_logits(logits, labels.selected, reduction="none")
    return (entropy * labels.present).sum(1) / labels.present.sum(1)


def risk_loss(output: Output, examples: Sequence[Example], limit: int) -> Tensor:
    """The expected 1 - ROUGE-L, over the likeliest spans and the labelled ones.

    ROUGE-L needs text, so this loss alone copies the candidates' places to the host.
    """
    length = output.start.shape[2]
    count = min(RISK_BOUNDARIES, output.start.shape[1] * length)
    likeliest = [side.flatten(1).topk(count)[1].tolist() for side in (output.start, output.end)]
    starts, ends, risks = [], [], []
    for example, own_starts, own_ends in zip(examples, *likeliest, strict=True):
        spans = _candidates(example, own_starts, own_ends, length, limit)
        texts = ["".join(example.texts[passage][i : j + 1]) for passage, i, j in spans]
        risks.append([1 - rouge_l(text, example.references) for text in texts])
        starts.append([passage * length + i for passage, i, _ in spans])
        ends.append([passage * length + j for passage, _, j in spans])
    cells = (paddle.to_tensor(padded(side, np.int64)) for side in (starts, ends))
    real = paddle.to_tensor(padded([[True] * len(own) for own in risks], bool))
    chances = masked_softmax(_log_probability(output, *cells), real)
    return (chances * paddle.to_tensor(padded(risks, np.float32))).sum(1)


def _candidates(
    example: Example, starts: list[int], ends: list[int], length: int, limit: int
) -> list[tuple[int, int, int]]:
    spans = {(target.passage, target.start, target.end) for target in example.targets}
    sizes = dict(enumerate(map(len, example.passages)))
    for passage, i in (divmod(cell, length) for cell in starts):
        stop = min(i + limit, sizes.get(passage, 0))
        spans |= {(passage, i, j) for cell in ends if i <= (j := cell - passage * length) < stop}
    return sorted(spans)


def _log_probability(output: Output, starts: Tensor, ends: Tensor) -> Tensor:
    start = paddle.index_sample(output.start.flatten(1), starts)
    return start + paddle.index_sample(output.end.flatten(1), ends)
