"""Runs batches side by side on a CPU.

Paddle shares only large matrix products among the cores, and an LSTM step is a small one. Its
operators release the GIL, so a thread to each batch keeps the cores busier.
"""

import ctypes
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import TypeVar

import paddle

from dureader.devices.runtime import on_gpu

A = TypeVar("A")
B = TypeVar("B")

_MOST_THREADS = 4  # they divide one batch among them, and very small batches are slow


def parallel_batches() -> int:
    return 1 if on_gpu() else min(_mkl_threads(), _MOST_THREADS)


def map_in_threads(work: Callable[[A], B], items: Sequence[A], threads: int) -> list[B]:
    """Keeps the order. They divide MKL's threads, and no other thread's setting changes."""
    threads, mkl = min(threads, len(items)), _mkl()
    if threads < 2 or mkl is None:
        return list(map(work, items))
    share = max(_mkl_threads() // threads, 1)
    limit = mkl.MKL_Set_Num_Threads_Local
    with ThreadPoolExecutor(threads, initializer=limit, initargs=(share,)) as pool:
        return list(pool.map(work, items))


def _mkl_threads() -> int:
    mkl = _mkl()
    return 1 if mkl is None else int(mkl.MKL_Get_Max_Threads())


@cache
def _mkl() -> ctypes.CDLL | None:
    """Paddle's own copy, which its builds for Linux on x86 have."""
    path = Path(paddle.__file__).parent / "libs" / "libmklml_intel.so"
    return ctypes.CDLL(str(path)) if path.exists() else None
