"""One step: which questions it takes, its batches, and their gradients."""

from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import numpy as np
import paddle
from paddle import Tensor

from dureader.corpus.parallel import chunked
from dureader.devices.cluster import Cluster
from dureader.encoding.cache import EncodedSet
from dureader.encoding.examples import Example
from dureader.model.recipes import Recipe, TrainingSettings
from dureader.networks.batch import Batch, make_batch
from dureader.training.losses import Labels, make_labels, total_loss
from dureader.training.optimizer import Updater

CE_BATCHES = 100
_AHEAD = 2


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
    examples: EncodedSet | Sequence[Example],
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


def steps_of(
    examples: EncodedSet,
    order: np.ndarray,
    settings: TrainingSettings,
    cluster: Cluster,
    buckets: int,
) -> Iterator[Step]:
    """Builds the next steps in the background."""
    pending: deque[Future[Step]] = deque()
    with ThreadPoolExecutor(1) as pool:
        for numbers in chunked(
            order.tolist(), settings.batch_size * settings.accumulate * cluster.size
        ):
            pending.append(
                pool.submit(make_step, examples, numbers, settings.batch_size, cluster, buckets)
            )
            if len(pending) > _AHEAD:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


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
