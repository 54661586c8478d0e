"""A user's questions on a folder: JSON Lines or CSV."""

import csv
import io
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from dureader.corpus.files import Inputs, read_entries
from dureader.documents.files import decoded, read_bytes
from dureader.documents.plain import delimiter_of
from dureader.errors import DuReaderError


class Labelled(Struct):
    question: str
    answers: list[str]  # alternatives; none where the files hold no answer
    file: str | None = None
    kind: str | None = None


def read_questions(path: str) -> list[Labelled]:
    questions = []
    for place, fields in _rows(path) if path.lower().endswith(".csv") else _lines(path):
        try:
            if isinstance(fields, dict) and isinstance(one := fields.pop("answer", None), str):
                fields.setdefault("answers", [one])
            own = msgspec.convert(fields, Labelled)
        except msgspec.ValidationError as error:
            raise DuReaderError(f"{place}: {error}") from None
        if not own.question.strip():
            raise DuReaderError(f"{place}: the question is empty")
        own.answers = [answer.strip() for answer in own.answers if answer.strip()]
        questions.append(own)
    if not questions:
        raise DuReaderError(f"{path}: there are no questions")
    return questions


def is_file_of(question: Labelled, file: str | None) -> bool:
    """A question names its file from inside the folder."""
    wanted = Path((question.file or "").replace("\\", "/")).parts
    return not wanted or Path(file or "").parts[-len(wanted) :] == wanted


def _lines(path: str) -> Iterator[tuple[str, Any]]:
    for entry in read_entries(Inputs([path])):
        try:
            yield str(entry.place), msgspec.json.decode(entry.text or b"")
        except msgspec.DecodeError as error:
            raise DuReaderError(f"{entry.place}: {error}") from None


def _rows(path: str) -> Iterator[tuple[str, Any]]:
    """Each column whose name starts with `answer` holds one alternative, or a JSON list."""
    try:
        text = decoded(read_bytes(path))
        rows = list(csv.reader(io.StringIO(text), delimiter=delimiter_of(text)))
    except (csv.Error, DuReaderError) as error:
        raise DuReaderError(f"{path}: {error}") from None
    chinese = {"问题": "question", "答案": "answer", "文件": "file"}
    names = [chinese.get(name.strip(), name.strip().lower()) for name in next(iter(rows), [])]
    if "question" not in names or not any(name.startswith("answer") for name in names):
        raise DuReaderError(f"{path}: the first row must name the columns `question` and `answer`")
    for number, values in enumerate(rows[1:], 2):
        if len(values) > len(names):
            raise DuReaderError(f"{path}, row {number}: more cells than columns; quote the commas")
        if "".join(values).strip():
            cells = list(zip(names, values, strict=False))
            answers = [a for n, cell in cells if n.startswith("answer") for a in _listed(cell)]
            yield f"{path}, row {number}", dict(cells) | {"answers": answers}


def _listed(text: str) -> list[str]:
    try:
        return msgspec.json.decode(text, type=list[str])
    except msgspec.DecodeError:
        return [text]
