"""Puts stored arrays into a network."""

import numpy as np
import paddle
from paddle import Tensor

from dureader.errors import DuReaderError


def assign_weights(
    weights: dict[str, Tensor], arrays: dict[str, np.ndarray], source: object
) -> None:
    """Every weight must be there: none is left random, and none is ignored."""
    if odd := sorted(weights.keys() ^ arrays.keys()):
        fault = "lacks the weight" if odd[0] in weights else "has the unknown weight"
        raise DuReaderError(f"{source} {fault} {odd[0]} ({len(odd)} do not fit in all)")
    for name, weight in weights.items():
        if list(arrays[name].shape) != list(weight.shape):
            shapes = f"{list(arrays[name].shape)}, not {list(weight.shape)}"
            raise DuReaderError(f"{source}: the weight {name} has the shape {shapes}")
        with paddle.no_grad():
            weight.set_value(np.ascontiguousarray(arrays[name], dtype=np.float32))
