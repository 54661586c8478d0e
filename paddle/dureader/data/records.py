"""A DuReader question at any stage. `None` stands for a field that the file does not have."""

from pathlib import PurePath
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

QuestionId = int | str
QuestionType = Literal["DESCRIPTION", "ENTITY", "YES_NO"]
Mode = Literal["train", "dev", "test"]
Tokens = list[str]
Count = Annotated[int, Meta(ge=0)]

QUESTION_TYPES = ("DESCRIPTION", "ENTITY", "YES_NO")
YESNO_LABELS = ("Yes", "No", "Depends")
SOURCES = ("search", "zhidao")
MARCO = "marco"  # the source of MS MARCO's questions
SPLITTER = "<splitter>"  # between the paragraphs of an extracted passage
NO_ANSWER_PRESENT = "No Answer Present."  # as MS MARCO 2.1 does
NO_ANSWER = "no answer"  # as the challenges write it


class Origin(Struct):
    """One piece of an extracted passage."""

    paragraph: int | None  # None for the title
    text: str
    tokens: Count  # how many of its tokens the passage holds


class ExtractionNote(Struct):
    """How a record was extracted."""

    strategy: str
    length: int
    mode: Mode
    top_k: int
    clean: bool


class AnswerRange(Struct):
    """Where an answer stands, in characters, when its data set says so."""

    document: Count
    paragraph: Count
    start: Count
    end: Count  # exclusive


class Document(Struct, omit_defaults=True):
    title: str | None = None
    paragraphs: list[str] | None = None
    is_selected: bool | None = None
    segmented_title: Tokens | None = None
    segmented_paragraphs: list[Tokens] | None = None
    most_related_para: int | None = None
    paragraphs_length: list[int] | None = None
    segmented_paragraphs_scores: list[float] | None = None
    origin: list[Origin] | None = None
    # A SQuAD context is read whole and as it is, and its title holds no answer.
    read_as: Literal["context", "title_and_context"] | None = None
    extra: dict[str, Any] = {}

    def texts(self) -> list[str]:
        return self.paragraphs or list(map("".join, self.segmented_paragraphs or []))


class Record(Struct, omit_defaults=True, kw_only=True):
    question_id: QuestionId | None = None
    question: str
    question_type: QuestionType | None = None
    source: str | None = None
    documents: list[Document]
    answers: list[str] | None = None
    yesno_answers: list[str] | None = None
    entity_answers: list[list[str]] | None = None
    is_impossible: bool | None = None  # without it, no answers means not labelled
    answer_ranges: list[AnswerRange | None] | None = None
    segmented_question: Tokens | None = None
    segmented_answers: list[Tokens] | None = None
    answer_docs: list[int] | None = None
    answer_spans: list[tuple[int, int]] | None = None
    fake_answers: list[str] | None = None
    match_scores: list[float] | None = None
    extraction: ExtractionNote | None = None
    extra: dict[str, Any] = {}

    @property
    def is_extracted(self) -> bool:
        return self.extraction is not None or any(
            document.paragraphs_length is not None for document in self.documents
        )

    @property
    def has_context(self) -> bool:
        return any(document.read_as for document in self.documents)

    @property
    def answer_document(self) -> int | None:
        """Baidu's `answer_docs` can point past the last document."""
        if self.answer_docs and 0 <= self.answer_docs[0] < len(self.documents):
            return self.answer_docs[0]
        return None


class Prediction(Struct):
    """A line of a submission."""

    question_id: QuestionId
    question_type: QuestionType | None = None
    answers: list[str] = []
    yesno_answers: list[str] = []
    entity_answers: list[list[str]] = msgspec.field(default_factory=lambda: [[]])
    no_answer: bool | msgspec.UnsetType = msgspec.UNSET  # written only where the model declined


class Reference(Struct):
    """What the scorers need of a question."""

    question_id: QuestionId
    question_type: QuestionType | None = None
    source: str | None = None
    answers: list[str] = []
    yesno_answers: list[str] = []
    entity_answers: list[list[str]] = []
    is_impossible: bool = False
    category: str | None = None  # the `type` of Checklist and of MS MARCO
    has_context: bool = False


class Place(Struct, frozen=True):
    """Where a record was read."""

    file: str
    line: int
    number: int = 1  # among all the records of one command
    item: int = 0  # among the questions that a nested value holds

    def __str__(self) -> str:
        return f"{self.file}, line {self.line}" + (f", question {self.item}" if self.item else "")

    def identify(self, question_id: QuestionId | None) -> QuestionId:
        return self.number if question_id is None else question_id

    def source(self, stated: str | None) -> str:
        name = PurePath(self.file).name.lower()
        named = [source for source in SOURCES if source in name]
        return stated.lower() if stated else named[0] if len(named) == 1 else "unknown"


def as_reference(record: Record, place: Place) -> Reference:
    return Reference(
        place.identify(record.question_id),
        None if record.source == MARCO else record.question_type,  # it has finer types
        place.source(record.source),
        record.answers or [],
        record.yesno_answers or [],
        record.entity_answers or [],
        bool(record.is_impossible),
        category if isinstance(category := record.extra.get("type"), str) else None,
        record.has_context,
    )


def to_json_line(record: Record) -> bytes:
    """Baidu's format, with unknown fields passed through."""
    fields = _present_fields(record)
    fields["documents"] = [_present_fields(document) for document in record.documents]
    return msgspec.json.encode(fields) + b"\n"


def _present_fields(item: Record | Document) -> dict[str, Any]:
    fields = {k: v for k, v in msgspec.structs.asdict(item).items() if v is not None}
    fields.update(fields.pop("extra"))
    return fields
