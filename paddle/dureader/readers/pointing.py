"""How a reader points into the sections of a user's files."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from dureader.extensions.language.question_words import wanted_by
from dureader.readers.answers import Answer
from dureader.readers.questions import questions_of
from dureader.readers.spans import SpanAnswerer

_SPANS_OF_AN_EXCERPT = 10


class Excerpt(NamedTuple):
    """A section of a user's file. Both forms of its text have each character in the same place."""

    title: str  # the file's name and the headings
    text: str
    plain_title: str  # the headings, in simplified characters and half-width letters
    plain_text: str
    is_promising: bool = True  # a reader that takes its time over each may leave out the others


class Pointer(NamedTuple):
    excerpt: int
    start: int
    end: int
    score: float
    confidence: float
    yesno: str | None = None


class Pointing(NamedTuple):
    pointers: list[Pointer]  # those of an excerpt are in order, the best first
    is_final: bool  # the reader has weighed the excerpts against each other and the question


def as_record(question: str, excerpt: Excerpt, with_type: bool) -> dict[str, Any]:
    """What a network is shown. One with a yes/no head was trained to know such questions."""
    document = {
        "title": excerpt.plain_title,
        "paragraphs": [excerpt.plain_text],
        "read_as": "title_and_context",
    }
    kind = "YES_NO" if with_type and wanted_by(question) == "yesno" else None
    return {"question": question, "question_type": kind, "documents": [document]}


def point_with(network: SpanAnswerer, question: str, excerpts: Sequence[Excerpt]) -> Pointing:
    """Each is read alone, so that each gets a confidence of its own."""
    numbers = [number for number, excerpt in enumerate(excerpts) if excerpt.is_promising]
    with_type = network.recipe.network.yesno_head
    records = [as_record(question, excerpts[number], with_type) for number in numbers]
    pointers = [
        Pointer(number, body[0].start, body[-1].end, answer.score, answer.confidence)
        for number, answers in zip(numbers, answers_to(network, records), strict=True)
        for answer in answers
        if (body := [span for span in answer.spans if span.paragraph is not None])
    ]
    return Pointing(pointers, is_final=False)


def answers_to(network: SpanAnswerer, records: list[dict[str, Any]]) -> list[list[Answer]]:
    questions = [question for _, question in questions_of(network.vectorizers, records, False)]
    return [
        own.answers for own in network.answer(questions, _SPANS_OF_AN_EXCERPT, may_overlap=True)
    ]
