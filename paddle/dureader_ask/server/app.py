"""The routes."""

import logging
from collections.abc import Callable
from functools import partial
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import Body, FastAPI, HTTPException, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, Response

from dureader.files.terminal import printable
from dureader.readers.reader import as_predicted
from dureader_ask.answering.clauses import LONGEST_ANSWER
from dureader_ask.answering.finding import Finding
from dureader_ask.collection import Collection
from dureader_ask.server import messages
from dureader_ask.server.service import Service

log = logging.getLogger("dureader.ask")

PAGE = {"/": "page.html", "/page.js": "page.js", "/words.js": "words.js", "/page.css": "page.css"}

_MEDIA_TYPES = {"html": "text/html", "js": "text/javascript", "css": "text/css"}
_PAGE_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
}
# A browser must never show a user's file as a page of this origin, which holds the token.
_FILE_HEADERS = {
    "Content-Security-Policy": "sandbox; default-src 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
_FAULTS: dict[int | str, Any] = {
    status: {"model": messages.Fault} for status in (400, 401, 403, 409, 413, 422, 502, 503)
}


def make_app(service: Service) -> FastAPI:
    # FastAPI's pages for the description load scripts from elsewhere.
    app = FastAPI(title="dureader", version="1", docs_url=None, redoc_url=None)

    @app.head("/health", include_in_schema=False)
    @app.get("/health", responses={503: {"model": messages.Fault}})
    async def health() -> dict[str, str]:
        """200 once the model is loaded and the files are indexed."""
        service.ready_reader()
        return {"status": "ready"}

    @app.exception_handler(RequestValidationError)
    async def name_the_cause(_: Request, error: RequestValidationError) -> Response:
        causes = (
            f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors()[:3]
        )
        return JSONResponse({"detail": printable("; ".join(causes))}, 422)

    _add_answering(app, service)
    _add_searching(app, service)
    for path, name in PAGE.items():
        app.add_route(path, _file(name), include_in_schema=False)
    return app


def _add_answering(app: FastAPI, service: Service) -> None:
    @app.post("/ask", responses=_FAULTS)
    async def ask(asked: messages.OfFiles) -> Finding:
        """Answers from the served files. `text` is empty unless the `outcome` is `answer`."""
        collection, least = service.ready_collection(), service.threshold(asked.min_confidence)
        found = await service.in_turn(
            lambda: collection.ask(
                asked.question,
                asked.n_best,
                min_confidence=least,
                ranked=asked.ranked,
                only=asked.only,
            )
        )
        _require_files(collection)
        try:
            if service.log:
                service.log.add(
                    asked.question,
                    None,
                    given=found.text,
                    outcome=found.outcome,
                    file=found.file,
                    confidence=found.confidence,
                )
        except OSError as error:
            log.warning("the question is not logged: %s", error)
        return found

    @app.post("/answer", responses=_FAULTS)
    async def answer(asked: Annotated[messages.ToAnswer, Body()]) -> messages.Answers:
        """Answers from the documents in the request, as `Reader.answer` does; or, of a record
        with a `question_id`, as `predict` does."""
        reader, least = service.ready_reader(), service.threshold(asked.min_confidence)
        arguments: dict[str, Any] = asked.model_dump() | {"min_confidence": least}
        work = partial(reader.answer, **arguments)
        if isinstance(asked, messages.OfRecord):
            work = partial(as_predicted, reader.answerer, arguments, asked.top_k, least)
        return messages.Answers(await service.in_turn(work))

    @app.post("/mark", responses=_FAULTS)
    async def mark(marked: messages.Mark) -> dict[str, str]:
        """Notes whether an answer was right. `answers` are the right ones, and `[]` means none."""
        if not service.log:
            raise HTTPException(
                400, "the service keeps no questions; start it with --log_questions"
            )
        fields = marked.model_dump(exclude_none=True)
        if any(len(answer) > LONGEST_ANSWER for answer in marked.answers or ()):
            fields["kind"] = "structure"  # or `evaluate` would call so long an answer wrong
        try:
            service.log.add(**fields)
        except OSError as error:
            raise HTTPException(507, f"the mark is not saved: {error.strerror}") from None
        return {"status": "noted"}


def _add_searching(app: FastAPI, service: Service) -> None:
    @app.get("/files", responses=_FAULTS)
    async def served_files() -> messages.Files:
        """The files that are read, and those that are not, by their names inside the folder."""
        collection = service.ready_collection()
        read, causes, hidden = await service.at_once(collection.listing)
        skipped = [{"file": name, "cause": cause} for name, cause in causes.items()]
        return messages.Files(
            read, skipped, hidden, service.log is not None, service.gives_originals, service.seconds
        )

    @app.get("/original", responses={**_FAULTS, 404: {"model": messages.Fault}})
    async def original(file: str) -> Response:
        """The bytes of a file that `/files` gives as read, to be saved. It needs --originals."""
        if not service.gives_originals:
            raise HTTPException(403, "the service gives no files; start it with --originals")
        collection = service.ready_collection()
        if (path := await service.at_once(lambda: collection.path_of(file))) is None:
            raise HTTPException(404, "no file of that name is read")
        try:
            data = await service.at_once(Path(path).read_bytes)
        except OSError:  # it has gone since
            raise HTTPException(404, "no file of that name is read") from None
        saved = {"Content-Disposition": f"attachment; filename*=utf-8''{quote(Path(file).name)}"}
        return Response(data, 200, _FILE_HEADERS | saved, "application/octet-stream")

    @app.post("/search", responses=_FAULTS)
    async def search(asked: messages.Search) -> messages.Sections:
        """The sections that match best. It does not wait for the reader."""
        collection = service.ready_collection()
        found = await service.at_once(
            lambda: collection.search(asked.question, asked.top_k, only=asked.only)
        )
        _require_files(collection)
        return messages.Sections(found)

    @app.post("/retrieval", responses=_FAULTS)
    async def retrieval(asked: messages.DifyQuery) -> messages.DifyRecords:
        """The same, as Dify's external knowledge API defines it. Any `knowledge_id` will do."""
        collection, setting = service.ready_collection(), asked.retrieval_setting
        if (asked.metadata_condition or {}).get("conditions"):
            raise HTTPException(
                422, "metadata_condition is not supported; switch Dify's filter off"
            )
        found = await service.at_once(lambda: collection.search(asked.query, setting.top_k))
        _require_files(collection)
        least = setting.score_threshold or 0
        return messages.DifyRecords(
            [_record(section) for section in found if section.score >= least]
        )


def _require_files(collection: Collection) -> None:
    if collection.is_empty:
        raise HTTPException(
            409, "none of the served files can be read now; /files gives the causes"
        )


def _record(section: Finding) -> messages.DifyRecord:
    """Dify shows its model only the content, so the headings go there too."""
    place = {
        "file": section.file,
        "line": section.line,
        "page": section.page,
        "ocr": section.ocr or None,
    }
    content = "\n".join(filter(None, [" > ".join(section.headings), section.text]))
    metadata = {name: value for name, value in place.items() if value is not None}
    return messages.DifyRecord(content, section.score, Path(section.file or "").name, metadata)


def _file(name: str) -> Callable[[Request], Response]:
    content = files("dureader_ask.server").joinpath(name).read_bytes()
    return lambda _: Response(content, 200, _PAGE_HEADERS, _MEDIA_TYPES[name.partition(".")[2]])
