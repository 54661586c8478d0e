"""Loads Paddle with the settings that make it fast on a CPU.

Call `load_paddle` before importing any module that imports Paddle.
"""

import ctypes
import logging
import os
import platform
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from dureader.devices.signals import keeping_handlers
from dureader.errors import DuReaderError
from dureader.files.parallel import hold_while_forking, own_cores

CPU_BUCKETS = 8
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_MMAP_MAX, _M_ARENA_MAX = -1, -3, -4, -8  # from malloc.h
_MKL_AVX2, _MKL_AVX512 = "5", "7"
_AVX512 = {"avx512f", "avx512cd", "avx512bw", "avx512dq", "avx512vl"}  # what those kernels use

# Held while a reader loads or runs a network. A fork waits for it, or the child would inherit
# locks that no thread of its own will release.
network_in_use = threading.RLock()
hold_while_forking(network_in_use)
_kept_alive: list[object] = []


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
            "this needs PaddlePaddle: run `pip install paddlepaddle` (the extra `cpu`); "
            "for an NVIDIA card, `dureader doctor` gives the command"
        )
    # Paddle's eager mode is a context manager that the importing thread owns. Were it collected
    # when that thread ends, the whole process would fall back to static graphs.
    _kept_alive.append(dict(vars(paddle.base.framework.global_var)))
    return paddle


@contextmanager
def quiet_import() -> Iterator[None]:
    """Paddle and PaddleNLP warn of tools that we do not use, and take over logging and signals."""
    root = logging.getLogger()
    level, handlers, propagate = root.level, list(root.handlers), root.propagate
    try:
        with warnings.catch_warnings(), keeping_handlers():
            warnings.simplefilter("ignore")
            yield
    finally:
        root.setLevel(level)
        root.handlers[:], root.propagate = handlers, propagate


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
        if not libc.mallopt(_M_MMAP_THRESHOLD, 1 << 30):  # glibc up to 2.34 stops at 32 MB
            libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, (1 << 31) - 1)
        libc.mallopt(_M_ARENA_MAX, 1)  # or each thread keeps freed memory of its own


def _tune_mkl() -> None:
    if "OMP_NUM_THREADS" not in os.environ and "MKL_NUM_THREADS" not in os.environ:
        os.environ["MKL_NUM_THREADS"] = str(min(own_cores(), 16))
    cpuinfo = Path("/proc/cpuinfo")
    if cpuinfo.exists() and (kernels := mkl_kernels(cpuinfo.read_text())):
        os.environ.setdefault("MKL_DEBUG_CPU_TYPE", kernels)


def mkl_kernels(cpuinfo: str) -> str | None:
    """Paddle's MKL takes a slow path on AMD, unless it is told which instructions to use."""
    words = set(cpuinfo.split())
    if not {"AuthenticAMD", "avx2"} <= words:
        return None
    return _MKL_AVX512 if words >= _AVX512 else _MKL_AVX2
