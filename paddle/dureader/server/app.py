"""The routes. Their work waits in a bounded queue for the one thread that answers."""

import asyncio
import queue
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from importlib.resources import files
from typing import Annotated, Any, TypeVar

from fastapi import FastAPI, HTTPException, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, Response
from pydantic import BaseModel, ConfigDict, Field

from dureader.documents.collection import Collection
from dureader.documents.answering.finding import Finding
from dureader.errors import DuReaderError
from dureader.model.answers import Answer
from dureader.reader import Reader
from dureader.terminal import printable

T = TypeVar("T")

MOST_WAITING = 32
PAGE = {"/": "page.html", "/page.js": "page.js", "/page.css": "page.css"}

_MEDIA_TYPES = {"html": "text/html", "js": "text/javascript", "css": "text/css"}
_PAGE_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
}
_Count = Annotated[int, Field(ge=1, le=50)]


class Question(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    question: Annotated[str, Field(min_length=1, max_length=2000)]
    min_confidence: Annotated[float | None, Field(ge=0, le=1)] = None
    ranked: bool = False


class OfFiles(Question):
    n_best: _Count = 1


class OfDocuments(Question):
    documents: Annotated[list[str | dict[str, Any]], Field(max_length=100)]
    top_k: _Count = 1
    decline: bool = False


@dataclass
class Answers:
    answers: list[Answer]


@dataclass
class Fault:
    detail: str


class Service:
    """It is ready once it has its reader."""

    def __init__(self, min_confidence: float | None) -> None:
        self.min_confidence = min_confidence
        self.reader: Reader | None = None
        self.collection: Collection | None = None
        self.jobs: queue.Queue[tuple[Callable[[], Any], Future[Any]]] = queue.Queue(MOST_WAITING)

    def ready_reader(self) -> Reader:
        if self.reader is None:
            raise HTTPException(503, "the service is starting", {"Retry-After": "1"})
        return self.reader

    async def in_turn(self, work: Callable[[], T]) -> T:
        result: Future[T] = Future()
        try:
            self.jobs.put_nowait((work, result))
        except queue.Full:
            raise HTTPException(503, "too many requests wait", {"Retry-After": "1"}) from None
        try:
            return await asyncio.wrap_future(result)
        except DuReaderError as error:
            raise HTTPException(422, printable(str(error))) from None

    def threshold(self, asked: Question) -> float | None:
        return self.min_confidence if asked.min_confidence is None else asked.min_confidence


def make_app(service: Service) -> FastAPI:
    # FastAPI's pages for the description load scripts from elsewhere.
    app = FastAPI(title="dureader", version="1", docs_url=None, redoc_url=None)
    faults: dict[int | str, Any] = {c: {"model": Fault} for c in (400, 401, 403, 413, 422, 503)}

    @app.get("/health", responses={503: {"model": Fault}})
    async def health() -> dict[str, str]:
        """200 once the model is loaded and the files are indexed."""
        service.ready_reader()
        return {"status": "ready"}

    @app.post("/ask", responses=faults)
    async def ask(asked: OfFiles) -> Finding:
        """Answers from the served files. `text` is empty where they seem to hold no answer."""
        service.ready_reader()
        if not (collection := service.collection):
            raise HTTPException(400, "the service has no files; send documents to /answer")
        least = service.threshold(asked)
        return await service.in_turn(
            lambda: collection.ask(
                asked.question, asked.n_best, min_confidence=least, ranked=asked.ranked
            )
        )

    @app.post("/answer", responses=faults)
    async def answer(asked: OfDocuments) -> Answers:
        """Answers from the documents in the request, as `Reader.answer` does."""
        reader = service.ready_reader()
        arguments: dict[str, Any] = asked.model_dump() | {
            "min_confidence": service.threshold(asked)
        }
        return Answers(await service.in_turn(lambda: reader.answer(**arguments)))

    @app.exception_handler(RequestValidationError)
    async def name_the_cause(_: Request, error: RequestValidationError) -> Response:
        causes = (f"{'.'.join(map(str, own['loc']))}: {own['msg']}" for own in error.errors()[:3])
        return JSONResponse({"detail": printable("; ".join(causes))}, 422)

    for path, name in PAGE.items():
        app.add_route(path, _file(name), include_in_schema=False)
    return app


def _file(name: str) -> Callable[[Request], Response]:
    content = files("dureader.server").joinpath(name).read_bytes()
    return lambda _: Response(content, 200, _PAGE_HEADERS, _MEDIA_TYPES[name.partition(".")[2]])
