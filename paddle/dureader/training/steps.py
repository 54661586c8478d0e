"""One step: which questions it takes, its batches, and their gradients."""

from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import paddle
import paddle.nn.functional as F
from paddle import Tensor

from dureader.baseline.batches import Batch, make_batch
from dureader.baseline.loss import span_loss
from dureader.devices.cluster import Cluster
from dureader.extensions.heads import Output
from dureader.extensions.losses import Labels, make_labels, overlap_loss, risk_loss, selection_loss
from dureader.extensions.targets import ExtendedExample
from dureader.files.parallel import ahead, chunked
from dureader.models.recipes import Recipe, TrainingSettings
from dureader.training.example_cache import EncodedSet
from dureader.training.job import Job
from dureader.training.optimizer import Updater

CE_BATCHES = 100


@dataclass
class Step:
    parts: list[tuple[Batch, Labels]]  # this process's
    questions: int  # of all processes
    weight: float  # of one question's loss


def pass_order(size: int, settings: TrainingSettings, number: int, processes: int) -> np.ndarray:
    if settings.enable_ce:
        return np.arange(min(size, CE_BATCHES * settings.batch_size * processes))
    return np.random.default_rng([settings.random_seed, number]).permutation(size)


def make_step(
    examples: EncodedSet | Sequence[ExtendedExample],
    numbers: Sequence[int],
    batch_size: int,
    cluster: Cluster,
    buckets: int,
) -> Step:
    taken = numbers[cluster.rank :: cluster.size]
    # Gradients are averaged over the processes, so one without a question must still take part.
    weight = cluster.size / len(numbers) if taken else 0.0
    chosen = [examples[number] for number in taken or numbers[:1]]
    batches = [make_batch(part, buckets) for part in chunked(chosen, batch_size)]
    return Step([(batch, make_labels(batch)) for batch in batches], len(numbers), weight)


def steps_of(examples: EncodedSet, order: np.ndarray, job: Job, buckets: int) -> Iterator[Step]:
    """Builds the next steps in the background."""
    size = job.recipe.training.batch_size
    step_of = partial(make_step, examples, batch_size=size, cluster=job.cluster, buckets=buckets)
    return ahead(step_of, chunked(order.tolist(), job.questions_per_step))


def add_gradients(network: Any, step: Step, updater: Updater, recipe: Recipe) -> Tensor:
    """Returns each question's loss, still on the device."""
    losses = []
    for number, (batch, labels) in enumerate(step.parts, 1):
        unfinished = number < len(step.parts) and isinstance(network, paddle.DataParallel)
        with network.no_sync() if unfinished else nullcontext():
            with updater.precision.context():
                output = network(batch)
            loss = total_loss(output, labels, batch, recipe)
            updater.backward(loss.sum() * step.weight)
        losses.append(loss.detach())
    return paddle.concat(losses)


def total_loss(output: Output, labels: Labels, batch: Batch, recipe: Recipe) -> Tensor:
    loss = span_loss(output.start, output.end, labels.spans)
    has_answer = labels.spans.weights.sum(1).round()
    if share := recipe.training.overlap_share:
        loss = (1 - share) * loss + share * has_answer * overlap_loss(output, batch.examples)
    if output.selection is not None:
        loss = loss + selection_loss(output.selection, labels)
    if output.yesno is not None:
        loss = loss - (F.log_softmax(output.yesno) * labels.yesno).sum(1)
    if recipe.training.risk_weight:
        risk = risk_loss(output, batch, recipe.decoding.max_a_len)
        loss = loss + recipe.training.risk_weight * has_answer * risk
    if output.answerable is not None:
        entropy = F.binary_cross_entropy_with_logits(
            output.answerable, has_answer, reduction="none"
        )
        loss = loss + entropy
    return loss if output.loss is None else loss + output.loss
