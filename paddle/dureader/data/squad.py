"""The SQuAD family of formats, where a question has one context.

Nested files (SQuAD 1.1 and 2.0, CMRC in both layouts, DuReader-robust and -checklist) are first
flattened to the form of Hugging Face and PaddleNLP: one object to a question.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import Struct

from dureader.data.dureader_form import convert, set_aside
from dureader.data.forms import OTHER_NAMES, is_nested
from dureader.data.records import AnswerRange, Document, Place, QuestionId, Record
from dureader.errors import DuReaderError

SEARCHED = "answers were searched for, because answer_start does not point at their text"
ABSENT = "answers do not occur in their context, and have no position"

Text = str | int | float  # some copies of CMRC hold years as numbers
_CMRC_NAMES = {"context_text": "context", "query_text": "question", "query_id": "id"}


class _Answer(Struct):
    text: Text
    answer_start: int | None = None


class _Columns(Struct):
    """Hugging Face's form of the answers."""

    text: list[Text]
    answer_start: list[int | None] = []


class _Flat(Struct):
    question: str
    context: str
    id: QuestionId | None = None
    question_id: QuestionId | None = None
    source: str | None = None
    title: Text | None = None
    is_passage_title: bool | None = None  # else it is an article's, which only labels the context
    answers: list[_Answer | Text] | _Columns | None = None
    answer: Text | list[Text] | None = None  # as people write it by hand
    answer_start: int | None = None
    answer_starts: list[int | None] = []  # PaddleNLP's
    is_impossible: bool | None = None


def flatten(value: Any, title: Any = None) -> Iterator[Any]:
    """The questions of a file, an article or a paragraph. Whatever else is there passes through."""
    if not is_nested(value):
        yield value
    elif not isinstance(value.get("qas"), list):
        for item in value["data"] if "data" in value else value["paragraphs"]:
            yield from flatten(item, value.get("title"))
    else:
        shared = {"context": value.get("context", value.get("context_text"))}
        shared["title"] = value.get("title") or title
        shared["is_passage_title"] = bool(value.get("title")) and "context" in value
        for question in value["qas"]:
            if isinstance(question, dict):
                question = shared | {_CMRC_NAMES.get(k, k): v for k, v in question.items()}
            yield question


def record_of(value: Any, notes: Counter[str] | None = None) -> Record:
    """A raw record. It is not segmented at the answers, which would give the answers away."""
    value = {OTHER_NAMES[n]: value[n] for n in OTHER_NAMES if n in value} | dict(value)
    flat, context = convert(value, _Flat), value["context"]
    given = _answers(flat)
    answers = [answer for answer in given if str(answer.text).strip()]
    # SQuAD 2.0 says so. Checklist gives an empty text, and Hugging Face empty columns.
    is_impossible = flat.is_impossible
    if is_impossible is None:
        is_impossible = not answers and bool(given or isinstance(flat.answers, _Columns))
    answers = [] if is_impossible else answers
    ranges: list[AnswerRange | None] = []
    for answer in answers:
        text = str(answer.text)
        start = _find(context, text, answer.answer_start, Counter() if notes is None else notes)
        ranges.append(AnswerRange(0, 0, start, start + len(text)) if start >= 0 else None)
    # Of the flat files, only Checklist's have types.
    reads_title = "type" in value if flat.is_passage_title is None else flat.is_passage_title
    document = Document(
        str(flat.title or ""),
        [context],
        is_selected=True if answers else None,
        read_as="title_and_context" if reads_title else "context",
    )
    return Record(
        question_id=flat.question_id if flat.id is None else flat.id,
        question=flat.question,
        source=flat.source,
        documents=[document],
        answers=[str(answer.text) for answer in answers],
        answer_ranges=ranges or None,
        is_impossible=is_impossible or None,
        extra=set_aside(value, {*_Flat.__struct_fields__, *OTHER_NAMES, *Record.__struct_fields__}),
    )


def to_squad(records: Iterable[tuple[Record, Place]], notes: Counter[str]) -> Iterator[Any]:
    """One article to a record. Its context is all paragraphs of all documents, one to a line."""
    for record, place in records:
        if record.is_extracted:
            raise DuReaderError(f"{place}: the record is extracted; convert the whole one")
        texts = {
            (d, p): text
            for d, document in enumerate(record.documents)
            for p, text in enumerate(document.texts())
        }
        context = "\n".join(texts.values())
        question: dict[str, Any] = {
            "id": place.identify(record.question_id),
            "question": record.question,
            "answers": list(_placed_answers(record, texts, context, notes)),
        }
        if record.is_impossible:
            question["is_impossible"] = True
        if "type" in record.extra:
            question["type"] = record.extra["type"]
        first = record.documents[0] if record.documents else Document()
        paragraph: dict[str, Any] = {"context": context, "qas": [question]}
        if first.read_as == "title_and_context":
            paragraph["title"] = first.title
        yield {"title": first.title or "", "paragraphs": [paragraph]}


def _answers(flat: _Flat) -> list[_Answer]:
    items: list[_Answer | Text] = []
    if isinstance(flat.answers, _Columns):
        items, starts = list(flat.answers.text), dict(enumerate(flat.answers.answer_start))
    elif flat.answers is None and flat.answer is not None:
        items = list(flat.answer) if isinstance(flat.answer, list) else [flat.answer]
        starts = {0: flat.answer_start}
    else:
        items, starts = flat.answers or [], dict(enumerate(flat.answer_starts))
    return [
        item if isinstance(item, _Answer) else _Answer(item, starts.get(number))
        for number, item in enumerate(items)
    ]


def _find(context: str, text: str, given: int | None, notes: Counter[str]) -> int:
    """`given` if the text stands there, also in UTF-16 units as JavaScript and Java count; else
    the occurrence nearest to it; else -1."""
    if text and given is not None and given >= 0:
        units = context.encode("utf-16-le", "surrogatepass")[: 2 * given]
        for start in (given, len(units.decode("utf-16-le", "surrogatepass"))):
            if context.startswith(text, start):
                return start
    near = max(given or 0, 0)
    found = {context.rfind(text, 0, near + len(text)), context.find(text, near)} - {-1}
    notes[SEARCHED if found and text else ABSENT] += 1
    return min(sorted(found), key=lambda start: abs(start - near)) if found and text else -1


def _placed_answers(
    record: Record, texts: dict[tuple[int, int], str], context: str, notes: Counter[str]
) -> Iterator[dict[str, Any]]:
    offsets, offset = {}, 0
    for key, text in texts.items():
        offsets[key] = offset
        offset += len(text) + 1
    ranges = dict(enumerate(record.answer_ranges or []))
    for number, answer in enumerate(record.answers or []):
        if known := ranges.get(number):
            given = offsets.get((known.document, known.paragraph), 0) + known.start
            start = _find(context, answer, given, notes)
        elif (start := context.find(answer)) < 0:
            notes[ABSENT] += 1
        yield {"text": answer, "answer_start": start}
