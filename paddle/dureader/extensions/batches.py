"""A batch with what the extensions add to it, and the loss of several targets to a question."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import paddle
from paddle import Tensor

from dureader.baseline import batches, pipeline
from dureader.baseline.examples import Target, padded
from dureader.extensions.examples import ExtendedExample


@dataclass
class Batch(batches.Batch[ExtendedExample]):
    may_start: Tensor  # like `mask`, without the titles of contexts
    features: Tensor | None  # [rows, columns]


def make_batch(examples: Sequence[ExtendedExample], buckets: int) -> Batch:
    plain = batches.make_batch(examples, buckets)
    may_start, features = np.zeros(plain.mask.shape, bool), None
    for question, passage, _, length in plain.slots:
        first = examples[question].firsts[passage] if examples[question].firsts else 0
        may_start[question, passage, first:length] = True
    if examples[0].features:
        features = plain.as_rows([examples[s.question].features[s.passage] for s in plain.slots])
    return Batch(**vars(plain), may_start=paddle.to_tensor(may_start), features=features)


def weighted_loss(start: Tensor, end: Tensor, examples: Sequence[ExtendedExample]) -> Tensor:
    """The targets' losses, averaged by their matches; 0 without a target: [questions]."""
    matches = padded([example.matches or [0.0] for example in examples], np.float32)
    weights = matches / np.maximum(matches.sum(1, keepdims=True), 1e-9)
    targets = [example.targets or [Target(0, 0, 0)] for example in examples]
    return (pipeline.loss_of(start, end, targets) * paddle.to_tensor(weights)).sum(1)
