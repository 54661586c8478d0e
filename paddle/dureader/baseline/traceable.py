"""Operations that need another form in an exported graph, which ONNX must be able to hold."""

import paddle
from paddle import Tensor


def at_most(limit: int, size: int | Tensor) -> int:
    """It only saves work. A graph does not know its sizes yet."""
    return min(limit, size) if isinstance(size, int) else limit


def constant(values: Tensor) -> Tensor:
    """No gradient flows through it."""
    return values.detach() if paddle.in_dynamic_mode() else values


def largest(values: Tensor) -> Tensor:
    """Over the last axis. Equals share the gradient."""
    if not paddle.in_dynamic_mode():
        return values.max(-1)
    # In Paddle 2.6.2, the gradient of `amax` over one element is uninitialised memory.
    return values.amax(-1) if values.shape[-1] > 1 else values.squeeze(-1)


def search_sorted(rising: Tensor, values: Tensor, right: bool = False) -> Tensor:
    """How many of each row of `rising` lie below each of its `values`; if `right`, or are equal."""
    if paddle.in_dynamic_mode():
        return paddle.searchsorted(rising, values, right=right)
    rising, values = rising.unsqueeze(1), values.unsqueeze(2)
    below = rising <= values if right else rising < values
    return below.astype("float32").sum(-1).astype("int64")
