"""One step: which questions it takes, its batches, and their gradients."""

from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import paddle
from paddle import Tensor

from dureader import extensions
from dureader.devices.cluster import Cluster
from dureader.extensions.batches import Batch, make_batch, weighted_loss
from dureader.extensions.examples import ExtendedExample
from dureader.extensions.network import Output
from dureader.files.parallel import ahead, chunked
from dureader.models.recipes import Recipe, TrainingSettings
from dureader.training.example_cache import EncodedSet
from dureader.training.job import Job
from dureader.training.optimizer import Updater

CE_BATCHES = 100


@dataclass
class Step:
    parts: list[Batch]  # this process's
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
    return Step(batches, len(numbers), weight)


def steps_of(examples: EncodedSet, order: np.ndarray, job: Job, buckets: int) -> Iterator[Step]:
    """Builds the next steps in the background."""
    size = job.recipe.training.batch_size
    step_of = partial(make_step, examples, batch_size=size, cluster=job.cluster, buckets=buckets)
    return ahead(step_of, chunked(order.tolist(), job.questions_per_step))


def add_gradients(network: Any, step: Step, updater: Updater, recipe: Recipe) -> Tensor:
    """Returns each question's loss, still on the device."""
    losses = []
    for number, batch in enumerate(step.parts, 1):
        unfinished = number < len(step.parts) and isinstance(network, paddle.DataParallel)
        with network.no_sync() if unfinished else nullcontext():
            with updater.precision.context():
                output = network(batch)
            loss = total_loss(output, batch, recipe)
            updater.backward(loss.sum() * step.weight)
        losses.append(loss.detach())
    return paddle.concat(losses)


def total_loss(output: Output, batch: Batch, recipe: Recipe) -> Tensor:
    loss = weighted_loss(output.start, output.end, batch.examples)
    weights = recipe.training.overlap_share, recipe.training.risk_weight
    if not any(weights) and all(extra is None for extra in output[2:]):
        return loss
    return extensions.losses.with_other_losses(
        loss, output, batch, *weights, recipe.decoding.max_a_len
    )
