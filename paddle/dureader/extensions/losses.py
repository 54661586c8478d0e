"""The losses beside the baseline's. Each gives one value to a question."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import paddle
import paddle.nn.functional as F
from paddle import Tensor

from dureader.baseline.batches import Batch, padded
from dureader.baseline.layers import log_sum_exp, masked, masked_softmax
from dureader.baseline.loss import SpanLabels, log_probability, span_labels
from dureader.data.records import YESNO_LABELS
from dureader.extensions.consensus import sampled_spans
from dureader.extensions.heads import Output
from dureader.extensions.targets import ExtendedExample
from dureader.scoring.metrics import rouge_l

RISK_SAMPLES = 64
OVERLAP_TEMPERATURE = 0.2


@dataclass
class Labels:
    spans: SpanLabels
    selected: Tensor  # [questions, passages]
    present: Tensor  # [questions, passages], 1 where there is a passage
    yesno: Tensor  # [questions, 3], one-hot, or zero without a label


def make_labels(batch: Batch) -> Labels:
    examples = batch.examples
    arrays = (
        padded([example.selected for example in examples], np.float32),
        padded([[1] * len(example.passages) for example in examples], np.float32),
        np.equal.outer([e.yesno for e in examples], range(len(YESNO_LABELS))).astype(np.float32),
    )
    return Labels(span_labels(batch), *map(paddle.to_tensor, arrays))


def selection_loss(logits: Tensor, labels: Labels) -> Tensor:
    """Cross-entropy against `is_selected`, averaged over a question's passages."""
    entropy = F.binary_cross_entropy_with_logits(logits, labels.selected, reduction="none")
    return (entropy * labels.present).sum(1) / labels.present.sum(1)


def overlap_loss(output: Output, examples: Sequence[ExtendedExample]) -> Tensor:
    """-log of the sum of p(span) * exp((its ROUGE-L - the best one's) / temperature).

    References are free text, so many spans are nearly right. This lets the model choose among them.
    """
    rewards = [
        np.zeros((1, 4)) if example.rewards is None else example.rewards for example in examples
    ]
    credit = [(table[:, 3] - table[:, 3].max()) / OVERLAP_TEMPERATURE for table in rewards]
    scores, real = _span_scores(output, [table[:, :3].astype(np.int64) for table in rewards])
    return -log_sum_exp(
        masked(scores + paddle.to_tensor(padded(credit, np.float32)), real)
    ).squeeze(1)


def risk_loss(output: Output, batch: Batch, limit: int) -> Tensor:
    """Minimum risk training: the expected 1 - ROUGE-L, over likely spans and the labelled ones.

    ROUGE-L needs text, so this loss alone copies its candidates' places to the host.
    """
    drawn = sampled_spans(
        output.start.detach(), output.end.detach(), batch.may_start, limit, RISK_SAMPLES
    )
    places = paddle.stack([drawn.passage, drawn.start, drawn.end], axis=-1).tolist()
    candidates = [
        np.unique([*drawn, *(target[:3] for target in example.targets)], axis=0)
        for example, drawn in zip(batch.examples, places, strict=True)
    ]
    return expected_risk(output, batch.examples, candidates)


def expected_risk(
    output: Output, examples: Sequence[ExtendedExample], candidates: list[np.ndarray]
) -> Tensor:
    risks = [
        [
            1 - rouge_l("".join(example.texts[p][i : j + 1]), example.references)
            for p, i, j in sampled
        ]
        if example.targets
        else [0.0] * len(sampled)
        for example, sampled in zip(examples, candidates, strict=True)
    ]
    chances = masked_softmax(*_span_scores(output, candidates))
    return (chances * paddle.to_tensor(padded(risks, np.float32))).sum(1)


def _span_scores(output: Output, spans: list[np.ndarray]) -> tuple[Tensor, Tensor]:
    """For each question's rows of passage, start and end: their log-probabilities, and a mask."""
    length = output.start.shape[2]
    starts, ends = (
        paddle.to_tensor(
            padded([triples[:, 0] * length + triples[:, side] for triples in spans], np.int64)
        )
        for side in (1, 2)
    )
    real = paddle.to_tensor(padded([np.ones(len(triples)) for triples in spans], bool))
    return log_probability(output.start, output.end, starts, ends), real
