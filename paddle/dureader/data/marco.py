"""MS MARCO 1.1: a question and about ten passages, each of which becomes a document."""

from collections.abc import Mapping
from typing import Any

from msgspec import Struct

from dureader.data.dureader_form import convert, set_aside
from dureader.data.english import english_words
from dureader.data.forms import NEEDS_CONVERTING
from dureader.data.records import MARCO, NO_ANSWER_PRESENT, Document, QuestionId, Record, Reference
from dureader.errors import DuReaderError


class _Passage(Struct):
    passage_text: str
    is_selected: bool | None = None
    url: str = ""


class _Line(Struct):
    """Of a data set, of a file of references, or of a file of candidates."""

    query_id: QuestionId | None = None
    query: str | None = None
    query_type: str | None = None
    passages: list[_Passage] | None = None
    answers: list[str] | None = None


def record_of(value: Mapping[str, Any]) -> Record:
    """It is segmented, since the other stages would take it for Chinese."""
    line = _line(value)
    if line.query is None or line.passages is None:
        raise DuReaderError(
            f"the field `{'query' if line.query is None else 'passages'}` is missing"
        )
    documents = [
        Document(
            "",
            [passage.passage_text],
            passage.is_selected,
            segmented_paragraphs=[english_words(passage.passage_text)],
            extra=set_aside(given, ("passage_text", *Document.__struct_fields__)),
        )
        for passage, given in zip(line.passages, _passages(value), strict=True)
    ]
    kind = (line.query_type or "").lower()
    extra = set_aside(value, {*_Line.__struct_fields__, *Record.__struct_fields__})
    return Record(
        question_id=line.query_id,
        question=line.query,
        question_type="DESCRIPTION" if kind == "description" else "ENTITY" if kind else None,
        source=MARCO,
        documents=documents,
        answers=line.answers,
        is_impossible=line.answers == [] or None,
        segmented_question=english_words(line.query),
        segmented_answers=None if line.answers is None else list(map(english_words, line.answers)),
        extra=extra | ({"type": kind} if kind else {}),
    )


def reference_of(value: Mapping[str, Any], number: int) -> Reference:
    """`number` stands for a missing id."""
    line = _line(value)
    return Reference(
        number if line.query_id is None else line.query_id,
        source=MARCO,
        answers=line.answers or [],
        is_impossible=line.answers == [],
        category=(line.query_type or "").lower() or None,
    )


def as_prediction(value: Mapping[str, Any]) -> dict[str, Any]:
    """A line of a file of candidates, in the fields of a prediction."""
    if "passages" in value:
        raise DuReaderError("this is a data set record, with `passages`, not a prediction")
    line = _line(value)
    if line.answers is None:
        raise DuReaderError("the field `answers` is missing")
    return {
        "question_id": line.query_id,
        "answers": line.answers or [""],
        "no_answer": not line.answers,
    }


def _line(value: Mapping[str, Any]) -> _Line:
    if isinstance(value.get("query_id"), Mapping):
        raise DuReaderError(NEEDS_CONVERTING)
    line = convert({**value, "passages": _passages(value)}, _Line)
    if line.answers is not None:
        line.answers = [text for text in line.answers if text != NO_ANSWER_PRESENT]
    return line


def _passages(value: Mapping[str, Any]) -> Any:
    """Hugging Face's copy has a list for each field."""
    passages = value.get("passages")
    if not isinstance(passages, Mapping):
        return passages
    columns = convert(passages, dict[str, list[Any]])
    if len(set(map(len, columns.values()))) > 1:
        raise DuReaderError("the lists under `passages` differ in length")
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
