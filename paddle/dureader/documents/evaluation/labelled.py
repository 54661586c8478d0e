"""A user's questions on a folder: JSON Lines, or a table in CSV, TSV or XLSX."""

import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from dureader.data.inputs import Inputs, read_entries
from dureader.documents.parsing.folders import read_bytes
from dureader.documents.parsing.formats import first_grid
from dureader.errors import DuReaderError

_COLUMNS = {
    "question": re.compile("question|问题|問題"),
    "answers": re.compile(r"(?:answers?|答案)[ _-]?\d*"),
    "file": re.compile("file|文件"),
    "kind": re.compile("kind|类型"),
}


class Labelled(Struct):
    question: str
    answers: list[str]  # alternatives; none where the files hold no answer
    file: str | None = None
    kind: str | None = None

    @property
    def half(self) -> int:
        """1 or 2, by its file. The manual's figures are of half 2, which chose no setting."""
        return zlib.crc32((self.file or self.question).encode()) % 2 + 1

    def is_of(self, file: str | None) -> bool:
        """A question names its file from inside the folder."""
        wanted = Path((self.file or "").replace("\\", "/")).parts
        return not wanted or Path(file or "").parts[-len(wanted) :] == wanted


def read_questions(path: str) -> list[Labelled]:
    is_table = Path(path).suffix.lower() in (".csv", ".tsv", ".xlsx", ".xls")
    questions = []
    for place, fields in _rows(path) if is_table else _lines(path):
        try:
            labelled = msgspec.convert(fields, Labelled)
        except msgspec.ValidationError as error:
            raise DuReaderError(f"{place}: {error}") from None
        if not labelled.question.strip():
            raise DuReaderError(f"{place}: the question is empty")
        labelled.answers = [answer.strip() for answer in labelled.answers if answer.strip()]
        questions.append(labelled)
    if not questions:
        raise DuReaderError(f"{path}: there are no questions")
    return questions


def _lines(path: str) -> Iterator[tuple[str, Any]]:
    """Of the service's log, only the last mark of each question counts, if it gives the answers."""
    marked = {}
    for entry in read_entries(Inputs([path])):
        try:  # a number keeps the digits that it is written with
            fields = msgspec.json.Decoder(float_hook=str).decode(entry.text or b"")
        except msgspec.DecodeError as error:
            raise DuReaderError(f"{entry.place}: {error}") from None
        if not isinstance(fields, dict):
            raise DuReaderError(f"{entry.place}: expected an object with `question` and `answers`")
        if keys := [key for key in fields if _COLUMNS["answers"].fullmatch(key)]:
            fields["answers"] = [text for key in keys for text in _alternatives(fields[key])]
        if "mark" not in fields:
            yield str(entry.place), fields
        elif fields["mark"]:
            marked[str(fields.get("question"))] = str(entry.place), fields
    yield from (pair for pair in marked.values() if "answers" in pair[1])


def _alternatives(value: Any) -> list[Any]:
    values = value if isinstance(value, list) else [] if value is None else [value]
    return [str(item) if type(item) is int else item for item in values]


def _rows(path: str) -> Iterator[tuple[str, Any]]:
    """Each column of answers holds one alternative, or a JSON list. A title may stand above."""
    try:
        grid = first_grid(path, read_bytes(path))
    except DuReaderError as error:
        raise DuReaderError(f"{path}: {error}") from None
    names: dict[int, str] = {}
    for number, row in enumerate(grid, 1):
        if not {"question", "answers"} <= set(names.values()):
            names = {column: _field(cell.text) for column, cell in row.items()}
        elif row:
            if max(row) > max(names):
                raise DuReaderError(
                    f"{path}, row {number}: more cells than columns; quote the commas"
                )
            cells = [(names.get(column, ""), cell.text) for column, cell in row.items()]
            answers = [text for name, cell in cells if name == "answers" for text in _listed(cell)]
            yield f"{path}, row {number}", {"question": "", **dict(cells), "answers": answers}
    if not {"question", "answers"} <= set(names.values()):
        raise DuReaderError(f"{path}: a row must name the columns `question` and `answer`")


def _field(name: str) -> str:
    return next((field for field, names in _COLUMNS.items() if names.fullmatch(name.lower())), "")


def _listed(text: str) -> list[str]:
    try:
        return msgspec.json.decode(text, type=list[str])
    except msgspec.DecodeError:
        return [text]
