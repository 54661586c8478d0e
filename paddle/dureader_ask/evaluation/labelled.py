"""A user's questions on a folder: JSON Lines, or a table in CSV, TSV or XLSX."""

import logging
import re
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from dureader.data.inputs import Inputs, read_entries
from dureader.errors import DuReaderError
from dureader_ask.parsing.decoding import decoded
from dureader_ask.parsing.delimited import read_delimited
from dureader_ask.parsing.folders import read_bytes
from dureader_ask.parsing.formats import WORKBOOKS, read_workbook
from dureader_ask.parsing.grid import Grid, Row

log = logging.getLogger("dureader.ask")

_ABOUT_ANSWERS = re.compile("answer|答", re.IGNORECASE)
_COLUMNS = {
    "question": re.compile("question|问题|問題"),
    "answers": re.compile(
        r"(?:(?:alt\w*|other|reference|correct|expected)[ _-]?)?answers?[ _-]?\w?\d*"
        r"|(?:备选|候选|其他|其它|可选|参考|标准|正确|第.个?)?答案"
        r"[ _-]?[（(]?[\da-z一二三四五六七八九十①-⑩]{0,2}[）)]?"
    ),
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
    is_table = Path(path).suffix.lower() in (".csv", ".tsv", *WORKBOOKS)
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
    """Of the service's log, the last mark of each question that gives the answers counts."""
    marked, outcomes = {}, {}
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
            _check_names(str(entry.place), fields)
            yield str(entry.place), fields
        elif not fields["mark"]:
            outcomes[str(fields.get("question")).strip()] = fields.get("outcome")
        else:
            question = str(fields.get("question") or "").strip()
            if not question:
                log.warning("%s: skipped, since its question is empty", entry.place)
            elif (fields["mark"], fields.get("answers"), outcomes.get(question)) == (
                "right",
                [],
                "passage",
            ):
                log.warning(
                    "%s: skipped, since it calls a guess right without saying which", entry.place
                )
            elif "answers" in fields:
                marked[question] = str(entry.place), fields
            elif question in marked and marked[question][1]["mark"] != fields["mark"] == "wrong":
                del marked[question]  # it takes back a `right`; a correction stays
    yield from marked.values()


def _alternatives(value: Any) -> list[Any]:
    values = value if isinstance(value, list) else [] if value is None else [value]
    return [str(item) if type(item) is int else item for item in values]


def _rows(path: str) -> Iterator[tuple[str, Any]]:
    """Each column of answers holds one alternative, or a JSON list. A title may stand above."""
    try:
        grids = _grids(path)
    except DuReaderError as error:
        raise DuReaderError(f"{path}: {error}") from None
    with_questions = {place: grid for place, grid in grids.items() if any(map(_is_header, grid))}
    if not with_questions:
        raise DuReaderError(f"{path}: a row must name the columns `question` and `answer`")
    for place, grid in with_questions.items():
        yield from _of_a_grid(place, grid)
    for place in (place for place in grids if place not in with_questions):
        log.warning("%s: skipped, since no row names `question` and `answer`", place)


def _grids(path: str) -> dict[str, Grid]:
    """By their places. Rows that a filter hides are questions too."""
    data, notes = read_bytes(path), list[str]()
    sheets = read_workbook(path, data, notes) if Path(path).suffix.lower() in WORKBOOKS else None
    if sheets is None:
        return {
            path: read_delimited(decoded(data), "\t" if path.lower().endswith(".tsv") else None)
        }
    for note in (note for note in notes if not note.startswith("hidden ")):
        if "hidden" not in note:  # such a question would count as one without an answer
            raise DuReaderError(note)
        log.warning("%s: %s", path, note)
    sheets = [sheet for sheet in sheets if sheet.rows]
    return {
        path if len(sheets) == 1 else f"{path}, sheet {sheet.name}": [
            sheet.rows.get(n, {}) for n in range(max(sheet.rows) + 1)
        ]
        for sheet in sheets
    }


def _is_header(row: Row) -> bool:
    return {"question", "answers"} <= {_field(cell.text) for cell in row.values()}


def _check_names(place: str, names: Iterable[str]) -> None:
    for name in names:
        if _ABOUT_ANSWERS.search(name) and not _field(name):
            log.warning(
                "%s: `%s` is not read; if it holds right answers, call it `answer2`", place, name
            )


def _of_a_grid(path: str, grid: Grid) -> Iterator[tuple[str, Any]]:
    names: dict[int, str] = {}
    for number, row in enumerate(grid, 1):
        if not names and _is_header(row):
            names = {column: _field(cell.text) for column, cell in row.items()}
            _check_names(path, (cell.text for cell in row.values()))
        elif names and row:
            if max(row) > max(names):
                raise DuReaderError(
                    f"{path}, row {number}: more cells than columns; quote the commas"
                )
            cells = [(names.get(column, ""), cell.text) for column, cell in row.items()]
            answers = [text for name, cell in cells if name == "answers" for text in _listed(cell)]
            yield f"{path}, row {number}", {"question": "", **dict(cells), "answers": answers}


def _field(name: str) -> str:
    return next((field for field, names in _COLUMNS.items() if names.fullmatch(name.lower())), "")


def _listed(text: str) -> list[str]:
    try:
        return msgspec.json.decode(text, type=list[str])
    except msgspec.DecodeError:
        return [text]
