"""The processes that `paddle.distributed.launch` started. Without it, there is one."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

from dureader.devices.runtime import load_paddle, on_gpu

T = TypeVar("T")


@dataclass(frozen=True)
class Cluster:
    rank: int = 0
    size: int = 1
    local_rank: int = 0  # among the processes of this machine
    local_size: int = 1

    @classmethod
    def from_environment(cls) -> "Cluster":
        return cls(
            rank=int(os.environ.get("PADDLE_TRAINER_ID", 0)),
            size=int(os.environ.get("PADDLE_TRAINERS_NUM", 1)),
            local_rank=int(os.environ.get("PADDLE_LOCAL_RANK", 0)),
            local_size=int(os.environ.get("PADDLE_LOCAL_SIZE", 1)),
        )

    @property
    def is_writer(self) -> bool:
        return self.rank == 0

    def wrap(self, network: Any) -> Any:
        if self.size == 1:
            return network
        _connect()
        # Paddle 2.6.2 miscounts a weight that is trainable and marked `no_sync`.
        apart = [w for w in network.parameters() if getattr(w, "no_sync", False) and w.trainable]
        for weight in apart:
            weight.trainable = False
        wrapped = load_paddle().DataParallel(network)
        for weight in apart:
            weight.trainable = True
        return wrapped

    def sum(self, values: list[float]) -> list[float]:
        if self.size == 1:
            return values
        tensor = load_paddle().to_tensor(values, dtype="float32")
        _connect().all_reduce(tensor)
        return list(tensor.tolist())

    def gather(self, value: T) -> list[T]:
        """Every process's value, by rank. It also waits for them all."""
        if self.size == 1:
            return [value]
        values: list[T] = []
        _connect().all_gather_object(values, value)
        return values

    def concat(self, rows: Any) -> Any:
        """Every process's tensor, joined along the first axis, in which they may differ."""
        if self.size == 1:
            return rows
        paddle, counts = load_paddle(), self.gather(rows.shape[0])
        # One more than is needed, so that the padding is never an empty tensor.
        padding = paddle.zeros([max(counts) + 1 - rows.shape[0], *rows.shape[1:]], rows.dtype)
        parts: list[Any] = []
        _connect().all_gather(parts, paddle.concat([rows, padding]))
        return paddle.concat([part[:count] for part, count in zip(parts, counts, strict=True)])


@contextmanager
def with_proxy() -> Iterator[None]:
    """For downloads. The launcher renames the proxy's variables, to keep its own traffic direct."""
    lost = [
        name
        for name in ("http_proxy", "https_proxy")
        if name not in os.environ and os.environ.get(f"{name}_original")
    ]
    os.environ.update({name: os.environ[f"{name}_original"] for name in lost})
    try:
        yield
    finally:
        for name in lost:
            del os.environ[name]


@cache
def _connect() -> Any:
    """As late as possible, so that no process times out while another encodes the data."""
    if not on_gpu():  # the launcher chose NCCL if it saw a card, even one that does not work
        os.environ["PADDLE_DISTRI_BACKEND"] = "gloo"
    distributed = load_paddle().distributed
    distributed.init_parallel_env()
    return distributed
