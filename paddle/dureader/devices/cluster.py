"""The processes that `paddle.distributed.launch` started. Without it, there is one."""

import os
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

from dureader.devices.runtime import load_paddle

T = TypeVar("T")


@dataclass(frozen=True)
class Cluster:
    rank: int = 0
    size: int = 1

    @classmethod
    def from_environment(cls) -> "Cluster":
        variables = os.environ
        return cls(
            int(variables.get("PADDLE_TRAINER_ID", 0)), int(variables.get("PADDLE_TRAINERS_NUM", 1))
        )

    @property
    def is_writer(self) -> bool:
        return self.rank == 0

    def wrap(self, network: Any) -> Any:
        if self.size == 1:
            return network
        _connect()
        return load_paddle().DataParallel(network)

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


@cache
def _connect() -> Any:
    """As late as possible, so that no process times out while another encodes the data."""
    distributed = load_paddle().distributed
    distributed.init_parallel_env()
    return distributed
