"""The losses beside the baseline's. Each gives one value to a question."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import paddle
import paddle.nn.functional as F
from paddle import Tensor

from dureader.baseline import pipeline
from dureader.baseline.examples import Target, padded
from dureader.baseline.layers import log_sum_exp, masked, masked_softmax
from dureader.data.records import YESNO_LABELS
from dureader.extensions.batches import Batch
from dureader.extensions.consensus import sampled_spans
from dureader.extensions.examples import ExtendedExample
from dureader.extensions.network import Output
from dureader.scoring.metrics import rouge_l

RISK_SAMPLES = 64
OVERLAP_TEMPERATURE = 0.2
_entropy = partial(F.binary_cross_entropy_with_logits, reduction="none")


def with_other_losses(
    loss: Tensor, output: Output, batch: Batch, share: float, risk_weight: float, limit: int
) -> Tensor:
    """`loss` is that of the spans, and `share` that of the overlap loss."""
    examples = batch.examples
    has_answer = paddle.to_tensor([float(bool(example.targets)) for example in examples])
    if share:
        loss = (1 - share) * loss + share * has_answer * overlap_loss(output, examples)
    if output.selection is not None:
        loss = loss + selection_loss(output.selection, examples)
    if output.yesno is not None:
        labels = np.equal.outer([example.yesno for example in examples], range(len(YESNO_LABELS)))
        loss = loss - (F.log_softmax(output.yesno) * paddle.to_tensor(labels, "float32")).sum(1)
    if risk_weight:
        loss = loss + risk_weight * has_answer * risk_loss(output, batch, limit)
    if output.answerable is not None:
        loss = loss + _entropy(output.answerable, has_answer)
    return loss if output.loss is None else loss + output.loss


def selection_loss(logits: Tensor, examples: Sequence[ExtendedExample]) -> Tensor:
    """Cross-entropy against `is_selected`, averaged over a question's passages."""
    selected = paddle.to_tensor(padded([example.selected for example in examples], np.float32))
    present = paddle.to_tensor(padded([[1] * len(e.passages) for e in examples], np.float32))
    return (_entropy(logits, selected) * present).sum(1) / present.sum(1)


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
        np.unique([*drawn, *example.targets], axis=0)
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
    targets = [[Target(*triple) for triple in triples] for triples in spans]
    real = paddle.to_tensor(padded([np.ones(len(triples)) for triples in spans], bool))
    return -pipeline.loss_of(output.start, output.end, targets), real
