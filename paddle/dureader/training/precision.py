"""Mixed precision. Paddle's own scaler fails at its first overflow with NumPy 2.4."""

import logging
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import paddle
from paddle import Tensor

from dureader.devices.runtime import on_gpu

log = logging.getLogger(__name__)

_FIRST_SCALE = 2.0**12
_STEPS_BEFORE_DOUBLING = 1000


class Precision:
    """float16 loses small gradients, so the loss is scaled up. bfloat16 has float32's range."""

    def __init__(self, dtype: str = "float32") -> None:
        self.dtype, self.is_scaled = dtype, dtype == "float16"
        self.scale = _FIRST_SCALE if self.is_scaled else 1.0
        self.good_steps = 0

    @classmethod
    def for_device(cls, amp: bool) -> "Precision":
        if amp and not on_gpu():
            log.warning("--amp needs a GPU, so this trains in float32")
        if not (amp and on_gpu()):
            return cls()
        dtype = "bfloat16" if paddle.device.cuda.get_device_capability()[0] >= 8 else "float16"
        log.info("mixed precision: %s; LSTMs stay in float32, and gain nothing", dtype)
        return cls(dtype)

    def context(self) -> AbstractContextManager[Any]:
        return nullcontext() if self.dtype == "float32" else paddle.amp.auto_cast(dtype=self.dtype)

    def unscale(self, gradients: list[Tensor]) -> bool:
        """In place. False means that they overflowed, and the step must be left out."""
        if not self.is_scaled:
            return True
        with paddle.no_grad():
            for gradient in gradients:
                gradient.scale_(1 / self.scale)
        if not paddle.isfinite(paddle.add_n([gradient.sum() for gradient in gradients])).item():
            self.scale, self.good_steps = self.scale / 2, 0
            log.info("the gradients overflowed, so the loss scale falls to %g", self.scale)
            return False
        self.good_steps += 1
        if self.good_steps % _STEPS_BEFORE_DOUBLING == 0:
            self.scale *= 2
        return True
