"""An ordered map over worker processes, with a bounded number of items under way."""

import gc
import itertools
import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import Any, TypeVar

from dureader.errors import DuReaderError

A = TypeVar("A")
B = TypeVar("B")

# A worker that is not forked runs the main script again, so that needs a `__main__` guard.
CAN_FORK = sys.platform == "linux"
_CHUNK = 32
_work: Callable[[Any], Any]  # set in each worker, so that a vocabulary is not sent with every chunk


def all_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def own_cores() -> int:
    """This process's share, where Paddle's launcher started several on the machine."""
    return max(all_cores() // int(os.environ.get("PADDLE_LOCAL_SIZE", "1")), 1)


def hold_while_forking(lock: Any) -> None:
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(
            before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release
        )


def chunked(items: Iterable[A], size: int) -> Iterator[list[A]]:
    iterator = iter(items)
    while chunk := list(itertools.islice(iterator, size)):
        yield chunk


def ahead(work: Callable[[A], B], items: Iterable[A]) -> Iterator[B]:
    """In order. A thread works on the next two while the caller uses one."""
    pending: deque[Future[B]] = deque()
    with ThreadPoolExecutor(1) as pool:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > 2:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def parallel_map(work: Callable[[A], B], items: Iterable[A], workers: int) -> Iterator[B]:
    items = iter(items)
    # The first items are done here: small inputs need no workers, and forked workers inherit
    # whatever those items loaded, such as jieba's dictionary.
    yield from map(work, items if workers == 1 else itertools.islice(items, _CHUNK))
    if workers == 1:
        return
    context = multiprocessing.get_context("fork" if CAN_FORK else None)
    pool = ProcessPoolExecutor(workers, context, initializer=_start_worker, initargs=(work,))
    pending: deque[Future[list[B]]] = deque()
    try:
        for chunk in chunked(items, _CHUNK):
            pending.append(pool.submit(_run, chunk))
            if len(pending) > 4 * workers:
                yield from pending.popleft().result()
        while pending:
            yield from pending.popleft().result()
    except BrokenProcessPool:
        raise DuReaderError("a worker was killed, perhaps for memory; lower --workers") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker(work: Callable[[Any], Any]) -> None:
    global _work
    _work = work
    # A record is thousands of objects and no cycle, so looking for cycles often is wasted time.
    gc.freeze()
    gc.set_threshold(100_000)
    # The parent decides when to stop, and a worker never outlives it.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _run(chunk: list[Any]) -> list[Any]:
    return [_work(item) for item in chunk]


def in_threads(work: Callable[[A], B], items: Iterable[A], threads: int) -> Iterator[B]:
    """In order; with 0, in this thread. After a failure no more are started."""
    failures: list[Exception] = []

    def unless_failed(item: A) -> B:
        try:
            if failures:
                raise failures[0]
            return work(item)
        except Exception as error:
            failures.append(error)
            raise

    with ThreadPoolExecutor(threads or 1) as pool:
        yield from (pool.map if threads else map)(unless_failed, items)
