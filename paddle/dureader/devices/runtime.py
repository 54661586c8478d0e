"""Loads Paddle with the settings that make it fast on a CPU, and chooses the device.

Call `load_paddle` before importing any module that imports Paddle.
"""

import ctypes
import logging
import os
import platform
import shutil
import subprocess
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from dureader.corpus.parallel import all_cores
from dureader.errors import DuReaderError

log = logging.getLogger(__name__)

CPU_BUCKETS = 8
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8  # from glibc's malloc.h
_MKL_AVX2, _MKL_AVX512 = "5", "7"
_AVX512 = {"avx512f", "avx512cd", "avx512bw", "avx512dq", "avx512vl"}  # what those kernels use


@cache
def load_paddle() -> Any:
    _tune_mkl()
    # Paddle 2.6.2 crashes in zlib unless these two are loaded before it.
    import zlib  # noqa: F401, I001
    import numpy.random  # noqa: F401

    try:
        with quiet_import():
            import paddle
    except ModuleNotFoundError as error:
        if error.name != "paddle":
            raise DuReaderError(f"PaddlePaddle needs a package: pip install {error.name}") from None
        paddle = None
    if not hasattr(paddle, "nn"):  # in the repository, its folder `paddle` imports as an empty one
        raise DuReaderError(
            "this needs PaddlePaddle: run `pip install paddlepaddle` (the extra `cpu`), "
            "or `pip install paddlepaddle-gpu` for an NVIDIA card (the extra `gpu`)"
        )
    return paddle


@contextmanager
def quiet_import() -> Iterator[None]:
    """Paddle and PaddleNLP warn of tools that we do not use, and configure the root logger."""
    root = logging.getLogger()
    level, handlers = root.level, list(root.handlers)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    finally:
        root.setLevel(level)
        root.handlers[:] = handlers


def choose_device(use_gpu: bool | None) -> str:
    """None means a GPU where Paddle has one. Returns `cpu` or `gpu:N`."""
    paddle = load_paddle()
    usable = paddle.is_compiled_with_cuda() and paddle.device.cuda.device_count() > 0
    if use_gpu is not False and not usable:
        if _has_nvidia_card():
            log.warning(
                "there is an NVIDIA card, but this Paddle cannot use it: "
                "install paddlepaddle-gpu, and the CUDA and cuDNN that it needs"
            )
        elif use_gpu:
            log.warning("--use_gpu: Paddle finds no GPU, so this runs on the CPU")
    card = os.environ.get("FLAGS_selected_gpus", "0").split(",")[0]  # noqa: SIM112 (the launcher's)
    device = f"gpu:{card}" if usable and use_gpu is not False else "cpu"
    paddle.set_device(device)
    log.info("device: %s (Paddle %s)", device, paddle.__version__)
    return device


def on_gpu() -> bool:
    return bool(load_paddle().get_device().startswith("gpu"))


def default_buckets() -> int:
    """A GPU gains more from one large call than from less padding."""
    return 1 if on_gpu() else CPU_BUCKETS


def reuse_freed_memory() -> None:
    """glibc returns large blocks to the system, and faulting them in again costs a fifth of a step.

    It changes the whole process, so the commands call it and the library does not.
    """
    chosen = any(name.startswith("MALLOC_") or name == "GLIBC_TUNABLES" for name in os.environ)
    if platform.libc_ver()[0] == "glibc" and not chosen:
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, 1 << 30)
        libc.mallopt(_M_TRIM_THRESHOLD, (1 << 31) - 1)
        libc.mallopt(_M_ARENA_MAX, 1)  # or each thread keeps freed memory of its own


def _tune_mkl() -> None:
    if "OMP_NUM_THREADS" not in os.environ and "MKL_NUM_THREADS" not in os.environ:
        processes = int(os.environ.get("PADDLE_LOCAL_SIZE", "1"))
        os.environ["MKL_NUM_THREADS"] = str(max(min(all_cores(), 16) // processes, 1))
    cpuinfo = Path("/proc/cpuinfo")
    if cpuinfo.exists() and (kernels := mkl_kernels(cpuinfo.read_text())):
        os.environ.setdefault("MKL_DEBUG_CPU_TYPE", kernels)


def mkl_kernels(cpuinfo: str) -> str | None:
    """Paddle's MKL takes a slow path on AMD, unless it is told which instructions to use."""
    words = set(cpuinfo.split())
    if not {"AuthenticAMD", "avx2"} <= words:
        return None
    return _MKL_AVX512 if words >= _AVX512 else _MKL_AVX2


def _has_nvidia_card() -> bool:
    if os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1") or not shutil.which("nvidia-smi"):
        return False
    return b"GPU" in subprocess.run(["nvidia-smi", "-L"], capture_output=True, check=False).stdout
