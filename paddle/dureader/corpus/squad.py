"""Between DuReader records and the SQuAD form of CMRC 2018 and DuReader-robust."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import Struct

from dureader.corpus.files import read_texts, read_whole
from dureader.corpus.parsing import convert, naming_bad_json
from dureader.corpus.records import AnswerRange, Document, Place, QuestionId, Record
from dureader.errors import DuReaderError

SEARCHED = "answers were searched for, because answer_start does not point at their text"
ABSENT = "answers do not occur in their context, and have no position"


class _Answer(Struct):
    text: str | int | float  # some copies of CMRC hold years as numbers
    answer_start: int | None = None


class _Question(Struct):
    question: str
    id: QuestionId | None = None
    answers: list[_Answer | str] = []


class _Paragraph(Struct):
    context: str
    qas: list[_Question]


class _Article(Struct):
    paragraphs: list[_Paragraph]
    title: str | None = None


class _File(Struct):
    data: list[_Article]


def from_squad(path: str, encoding: str | None, notes: Counter[str]) -> Iterator[Record]:
    """Raw records. They are not segmented at the answers, which would give the answers away."""
    for name, lines in read_texts(path, encoding):
        for article in _parse(name, read_whole(name, lines)).data:
            for paragraph in article.paragraphs:
                for question in paragraph.qas:
                    yield _record(article.title or "", paragraph.context, question, notes)


def to_squad(records: Iterable[tuple[Record, Place]], notes: Counter[str]) -> Iterator[Any]:
    """One article to a record. Its context is all paragraphs of all documents, one to a line."""
    for record, place in records:
        if record.is_extracted:
            raise DuReaderError(f"{place}: the record is extracted; convert the whole one")
        texts = {
            (d, p): text
            for d, document in enumerate(record.documents)
            for p, text in enumerate(
                document.paragraphs or map("".join, document.segmented_paragraphs or [])
            )
        }
        context = "\n".join(texts.values())
        question = {
            "id": place.identify(record.question_id),
            "question": record.question,
            "answers": list(_placed_answers(record, texts, context, notes)),
        }
        title = record.documents[0].title if record.documents else ""
        yield {"title": title or "", "paragraphs": [{"context": context, "qas": [question]}]}


def _parse(name: str, text: str) -> _File:
    with naming_bad_json(name):
        value = json.loads(text)
    try:
        return convert(value, _File)
    except DuReaderError as error:
        raise DuReaderError(f"{name} is not in SQuAD form: {error}") from None


def _record(title: str, context: str, question: _Question, notes: Counter[str]) -> Record:
    answers = [_Answer(item) if isinstance(item, str) else item for item in question.answers]
    ranges: list[AnswerRange | None] = []
    for answer in answers:
        text = str(answer.text)
        start = _find(context, text, answer.answer_start, notes)
        ranges.append(AnswerRange(0, 0, start, start + len(text)) if start >= 0 else None)
    return Record(
        question_id=question.id,
        question=question.question,
        documents=[Document(title, [context], is_selected=True if answers else None)],
        answers=[str(answer.text) for answer in answers],
        answer_ranges=ranges or None,
    )


def _find(context: str, text: str, given: int | None, notes: Counter[str]) -> int:
    """`given` if the text stands there, else the occurrence nearest to it, else -1."""
    if text and given is not None and given >= 0 and context.startswith(text, given):
        return given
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
