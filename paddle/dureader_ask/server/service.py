"""What the routes share. Questions wait in a bounded queue for the reader; searches do not."""

import asyncio
import queue
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Any, TypeVar

from fastapi import HTTPException
from starlette.concurrency import run_in_threadpool

from dureader.errors import ChatError, DuReaderError
from dureader.files.terminal import printable
from dureader.readers.reader import Reader
from dureader_ask.collection import Collection
from dureader_ask.server.question_log import QuestionLog

T = TypeVar("T")

MOST_WAITING = 32
_AGAIN = {"Retry-After": "1"}


class Service:
    """It is ready once it has its reader."""

    def __init__(
        self,
        min_confidence: float | None,
        log: QuestionLog | None = None,
        gives_originals: bool = False,
    ) -> None:
        self.min_confidence, self.log, self.gives_originals = min_confidence, log, gives_originals
        self.reader: Reader | None = None
        self.collection: Collection | None = None
        self.seconds = 90.0  # after which the page stops waiting for an answer
        self.jobs: queue.Queue[tuple[Callable[[], Any], Future[Any]]] = queue.Queue(MOST_WAITING)
        self.searches = 0  # under way

    def ready_reader(self) -> Reader:
        if self.reader is None:
            raise HTTPException(503, "the service is starting", _AGAIN)
        return self.reader

    def ready_collection(self) -> Collection:
        self.ready_reader()
        if self.collection is None:
            raise HTTPException(400, "the service has no files; send documents to /answer")
        return self.collection

    def threshold(self, min_confidence: float | None) -> float | None:
        return self.min_confidence if min_confidence is None else min_confidence

    async def in_turn(self, work: Callable[[], T]) -> T:
        result: Future[T] = Future()
        try:
            self.jobs.put_nowait((work, result))
        except queue.Full:
            raise HTTPException(503, "too many requests wait", _AGAIN) from None
        with _with_a_status():
            return await asyncio.wrap_future(result)

    async def at_once(self, work: Callable[[], T]) -> T:
        if self.searches >= MOST_WAITING:
            raise HTTPException(503, "too many requests wait", _AGAIN)
        self.searches += 1
        try:
            with _with_a_status():
                return await run_in_threadpool(work)
        finally:
            self.searches -= 1


@contextmanager
def _with_a_status() -> Iterator[None]:
    try:
        yield
    except DuReaderError as error:
        raise HTTPException(
            502 if isinstance(error, ChatError) else 422, printable(str(error))
        ) from None
