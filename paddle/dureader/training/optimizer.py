"""The weights' update: the optimiser, its schedule, loss scaling and the moving average."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import paddle
from paddle import Tensor

from dureader.model.network import Network, assign_weights
from dureader.model.recipes import TrainingSettings

_PRETRAINED = "reader.encoder."


def rate_factor(settings: TrainingSettings, progress: float) -> float:
    """`progress` is the share of the run that is done in the middle of the step."""
    if progress < settings.warmup:
        return progress / settings.warmup
    return (1 - progress) / (1 - settings.warmup) if settings.schedule == "linear" else 1.0


class Updater:
    def __init__(self, network: Network, settings: TrainingSettings, amp: bool) -> None:
        self.settings = settings
        self.network, self.weights = network, network.trained()
        self.optimizer = _make_optimizer(self.weights, settings)
        self.scaler = paddle.amp.GradScaler(init_loss_scaling=2.0**12) if amp else None
        self.averages: dict[str, Tensor] = {}
        if settings.average_decay:
            self.averages = {name: weight.detach().clone() for name, weight in self.weights.items()}

    def backward(self, loss: Tensor) -> None:
        (self.scaler.scale(loss) if self.scaler else loss).backward()

    def step(self, number: int, progress: float) -> None:
        self.optimizer.set_lr(self.settings.learning_rate * rate_factor(self.settings, progress))
        if self.scaler:
            self.scaler.step(self.optimizer)
            self.scaler.update()
        else:
            self.optimizer.step()
        for weight in self.network.parameters():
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
        if self.scaler:
            arrays["loss_scale"] = np.asarray(self.scaler.state_dict()["scale"], np.float32)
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
        if self.scaler and "loss_scale" in arrays:
            self.scaler.set_init_loss_scaling(arrays["loss_scale"].item())

    def _swap(self) -> None:
        with paddle.no_grad():
            for name, other in self.averages.items():
                self.averages[name] = self.weights[name].detach().clone()
                paddle.assign(other, self.weights[name])


def _make_optimizer(weights: dict[str, Tensor], settings: TrainingSettings) -> Any:
    clip = paddle.nn.ClipGradByGlobalNorm(settings.clip_norm) if settings.clip_norm else None
    common = {
        "learning_rate": settings.learning_rate,
        "parameters": [*weights.values()],
        "grad_clip": clip,
    }
    for path, weight in weights.items():
        if path.startswith(_PRETRAINED):
            share = settings.encoder_learning_rate / settings.learning_rate
            weight.optimize_attr = {"learning_rate": share}
    if settings.optim == "adamw":
        matrices = {weight.name for weight in weights.values() if len(weight.shape) > 1}
        decay = settings.weight_decay
        return paddle.optimizer.AdamW(
            weight_decay=decay, apply_decay_param_fun=matrices.__contains__, **common
        )
    for path, weight in weights.items():
        # L2 on the whole table would make its gradient dense again.
        if settings.weight_decay and not (
            settings.sparse_updates and path == "reader.words.weight"
        ):
            weight.regularizer = paddle.regularizer.L2Decay(settings.weight_decay)
    if settings.optim == "adam":
        return paddle.optimizer.Adam(lazy_mode=settings.sparse_updates, **common)
    return (paddle.optimizer.SGD if settings.optim == "sgd" else paddle.optimizer.RMSProp)(**common)
