"""Which records each reader is trained on, and how many of each kind."""

import random
from collections.abc import Iterator
from pathlib import Path

from rapidfuzz.distance import LCSseq

from dureader.data.inputs import Inputs
from dureader.data.reading import read_records
from dureader.data.records import Document, Record
from everyday_data import (
    EverydayMaker,
    amount_questions,
    is_held_back,
    read_everyday,
    read_parts,
    read_statutes,
)
from reader_data import Maker, Source, read_sources

_SEEN_TWICE = ("paraphrase", "yesno", "keywords")  # the kinds in everyday words


def starter(data: Path) -> Iterator[Record]:
    sources = _encyclopaedia(data, held_back=False)
    maker, chance = Maker(sources, 200, seed=1), random.Random(2)
    for source in sources:
        yield maker.make(source, impossible=False)
        if chance.random() < 0.4:
            yield maker.make(source, impossible=True)
    for record in _everyday(data, 160, negatives=0.6):
        record.question_type = None  # it has no yes/no head, so `ask` does not tell it the type
        yield record
    yield from _dureader(data)


def shallow(data: Path) -> Iterator[Record]:
    """Each question once, in short sections: an encoder's time goes by the token."""
    sources = _encyclopaedia(data, held_back=False)
    maker, chance = Maker(sources, 75, seed=1), random.Random(2)
    return (maker.make(source, impossible=chance.random() < 0.27) for source in sources)


def deep(data: Path) -> Iterator[Record]:
    sources = _encyclopaedia(data, held_back=False)
    maker, chance = Maker(sources, 75, seed=4), random.Random(5)
    for source in chance.sample(sources, 1900):
        yield maker.make(source, impossible=chance.random() < 0.33)
    yield from _everyday(data, 65, negatives=0.75)
    yield from filter(None, map(_shortened, _dureader(data)))


def held_back(data: Path) -> Iterator[Record]:
    sources = _encyclopaedia(data, held_back=True)
    maker = Maker(sources, 110, seed=3)
    for number, source in enumerate(sources[::3]):
        yield maker.make(source, impossible=number % 5 < 2)
    parts = [part for part in read_parts(data / "everyday/documents") if is_held_back(part.file)]
    everyday = EverydayMaker(parts, 90, seed=3)
    for number, asked in enumerate(read_everyday(data / "everyday", parts)):
        if asked.yesno or (number % 4 == 0 and asked.source.answer):
            yield everyday.answered(asked)
        elif number % 4 < 2:
            yield everyday.impossible(asked)


def _encyclopaedia(data: Path, held_back: bool) -> list[Source]:
    return [source for source in read_sources(data) if source.is_held_back == held_back]


def _everyday(data: Path, length: int, negatives: float) -> Iterator[Record]:
    """`negatives` is the share of the questions that also get a section without their answer."""
    chance = random.Random(6)
    parts = [
        part for part in read_parts(data / "everyday/documents") if not is_held_back(part.file)
    ]
    maker = EverydayMaker(parts, length, seed=7)
    for asked in [*read_everyday(data / "everyday", parts), *amount_questions(parts)]:
        if asked.source.answer:
            yield maker.answered(asked)
        if asked.kind in _SEEN_TWICE:
            yield maker.answered(asked)
        if not asked.source.answer or chance.random() < negatives:
            yield maker.impossible(asked)
    maker = EverydayMaker(list(read_parts(data / "statutes/documents")), length, seed=8)
    for asked in read_statutes(data / "statutes"):
        yield maker.answered(asked)
        if chance.random() < negatives / 2:
            yield maker.impossible(asked)


def _dureader(data: Path) -> Iterator[Record]:
    """Without Baidu's tokens, or the labels that count in them: users' text is cut by jieba."""
    for record, place in read_records(Inputs([str(data / "mini/trainset")])):
        yield Record(
            question_id=f"dureader:{record.question_id}",
            question=record.question,
            question_type=record.question_type,
            source=place.source(record.source),
            answers=record.answers,
            yesno_answers=record.yesno_answers,
            documents=[Document(d.title, d.paragraphs, d.is_selected) for d in record.documents],
        )


def _shortened(record: Record) -> Record | None:
    """The start of the document that answers, and of one other. Whole, they would take hours."""

    def start_of(document: Document, length: int) -> Document:
        text = "\n".join(document.texts())[:length]
        return Document(document.title, text.split("\n"), document.is_selected)

    def recall(document: Document) -> float:
        text = "".join(start_of(document, 560).texts())
        answers = filter(None, record.answers or [])
        return max((LCSseq.similarity(text, answer) / len(answer) for answer in answers), default=0)

    selected = [document for document in record.documents if document.is_selected]
    if not selected or recall(best := max(selected, key=recall)) < 0.6:
        return None
    other = min(record.documents, key=recall)
    kept = [document for document in record.documents if document is best or document is other]
    record.documents = [start_of(document, 560 if document is best else 200) for document in kept]
    return record
