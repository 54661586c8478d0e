"""The weights' update: the optimiser, its schedule and the moving average."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import paddle
import paddle.nn.functional as F
from paddle import Tensor

from dureader.devices.cluster import Cluster
from dureader.models.model import Model, assign_weights
from dureader.models.recipes import TrainingSettings
from dureader.training.precision import Precision


def rate_factor(settings: TrainingSettings, progress: float) -> float:
    """`progress` is the share of the run that is done in the middle of the step."""
    if progress < settings.warmup:
        return progress / settings.warmup
    return (1 - progress) / (1 - settings.warmup) if settings.schedule == "linear" else 1.0


class Updater:
    def __init__(self, model: Model, precision: Precision, cluster: Cluster) -> None:
        self.settings = settings = model.config.recipe.training
        self.model, self.precision, self.cluster = model, precision, cluster
        self.weights = model.network.trained()
        self.optimizer = _make_optimizer(model, self.weights)
        self.averages: dict[str, Tensor] = {}
        if settings.average_decay:
            self.averages = {name: weight.detach().clone() for name, weight in self.weights.items()}

    def backward(self, loss: Tensor) -> None:
        (loss * self.precision.scale).backward()

    def step(self, number: int, progress: float) -> None:
        self.optimizer.set_lr(self.settings.learning_rate * rate_factor(self.settings, progress))
        gradients = [weight.grad for weight in self.weights.values() if weight.grad is not None]
        looked_up = self._looked_up()
        if self.precision.unscale(gradients + looked_up[1:]):
            if looked_up and self.model.words is not None:
                F.embedding(looked_up[0], self.model.words.weight, sparse=True).backward(
                    looked_up[1]
                )
            self.optimizer.step()
        for weight in self.model.network.parameters():
            weight.clear_gradient(False)  # frees it; zeroing a large table would take longer
        # Early on the average follows more closely, or the random start would linger in it.
        decay = min(self.settings.average_decay, (1 + number) / (10 + number))
        for name, average in self.averages.items():
            self.averages[name] = average * decay + self.weights[name].detach() * (1 - decay)

    @contextmanager
    def averaged(self) -> Iterator[None]:
        """The network has the averaged weights within this block."""
        self._swap()
        try:
            yield
        finally:
            self._swap()

    def state(self) -> dict[str, np.ndarray]:
        """Keyed by each weight's path: Paddle's own names differ from model to model."""
        arrays = {}
        paths = {weight.name: path for path, weight in self.weights.items()}
        # Restored moments wait in the holder until a step, and 2.6.2's `state_dict` omits them.
        moments = self.optimizer._accumulators_holder | self.optimizer.state_dict()
        for key, value in moments.items():
            name = next((key[:n] for n in range(len(key), 0, -1) if key[:n] in paths), None)
            if name and isinstance(value, Tensor):
                arrays[f"optimizer/{paths[name]}/{key[len(name) :]}"] = value.numpy()
        if self.averages:  # the model's own file holds the averages
            arrays |= {f"current/{path}": weight.numpy() for path, weight in self.weights.items()}
        if self.precision.is_scaled:
            arrays["loss_scale"] = np.array([self.precision.scale], np.float32)
        return arrays

    def restore(self, arrays: dict[str, np.ndarray], source: object) -> None:
        moments, current = {}, {}
        for key, array in arrays.items():
            if key.startswith("optimizer/"):
                _, path, suffix = key.split("/")
                moments[self.weights[path].name + suffix] = paddle.to_tensor(array)
            elif key.startswith("current/"):
                current[key.removeprefix("current/")] = array
        self.optimizer.set_state_dict(moments)
        if self.averages:
            assign_weights(self.weights, current, source)
        if self.precision.is_scaled and "loss_scale" in arrays:
            self.precision.scale = arrays["loss_scale"].item()

    def _looked_up(self) -> list[Tensor]:
        """With sparse updates: the distinct word ids of all processes, and the gradient of each.

        A card would merge repeated ids by scanning all distinct ones for each row.
        """
        words = self.model.words
        if words is None or not getattr(words, "lookups", None):
            return []
        ids = paddle.concat([ids for ids, _ in words.lookups])
        gradients = paddle.concat([vectors.grad for _, vectors in words.lookups])
        words.lookups.clear()
        ids, places = paddle.unique(self.cluster.concat(ids), return_inverse=True)
        gradients = self.cluster.concat(gradients / self.cluster.size)
        merged = paddle.index_add(paddle.zeros([ids.shape[0], words.size]), places, 0, gradients)
        return [ids, merged]

    def _swap(self) -> None:
        with paddle.no_grad():
            for name, other in self.averages.items():
                self.averages[name] = self.weights[name].detach().clone()
                paddle.assign(other, self.weights[name])


def _make_optimizer(model: Model, weights: dict[str, Tensor]) -> Any:
    settings = model.config.recipe.training
    clip = paddle.nn.ClipGradByGlobalNorm(settings.clip_norm) if settings.clip_norm else None
    common = {
        "learning_rate": settings.learning_rate,
        "parameters": [*weights.values()],
        "grad_clip": clip,
    }
    for weight in [] if model.encoder is None else model.encoder.parameters():
        share = settings.encoder_learning_rate / settings.learning_rate
        weight.optimize_attr = {"learning_rate": share}
    if settings.optim == "adamw":
        matrices = {weight.name for weight in weights.values() if len(weight.shape) > 1}
        decay = settings.weight_decay
        return paddle.optimizer.AdamW(
            weight_decay=decay, apply_decay_param_fun=matrices.__contains__, **common
        )
    # L2 on the whole table would make its gradient dense again.
    sparse = model.words.weight if model.words is not None and settings.sparse_updates else None
    for weight in weights.values():
        if settings.weight_decay and weight is not sparse:
            weight.regularizer = paddle.regularizer.L2Decay(settings.weight_decay)
    if settings.optim == "adam":
        return paddle.optimizer.Adam(lazy_mode=settings.sparse_updates, **common)
    return (paddle.optimizer.SGD if settings.optim == "sgd" else paddle.optimizer.RMSProp)(**common)
