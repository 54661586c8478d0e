"""What the routes take and give."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Discriminator, Field, Tag

from dureader.readers.answers import Answer
from dureader_ask.answering.finding import Finding
from dureader_ask.retrieval.search import SECTIONS_READ

_Count = Annotated[int, Field(ge=1, le=50)]
_Share = Annotated[float | None, Field(ge=0, le=1)]
_Text = Annotated[str, Field(min_length=1, max_length=2000)]
_NOT_BLANK = r"\S"
_Patterns = _Text | Annotated[list[_Text], Field(max_length=50)] | None


class _Request(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    question: _Text


class Question(_Request):
    min_confidence: _Share = None
    ranked: bool = False


class OfFiles(Question):
    n_best: _Count = 1
    only: _Patterns = None


class OfDocuments(Question):
    documents: Annotated[list[str | dict[str, Any]], Field(max_length=100)]
    top_k: _Count = 1
    decline: bool = False


class OfRecord(BaseModel):
    """A DuReader record, whose other fields are checked as in a file."""

    model_config = ConfigDict(extra="allow", strict=True)

    question_id: int | str
    documents: Annotated[list[dict[str, Any]], Field(max_length=100)]
    top_k: _Count = 1
    min_confidence: _Share = None


ToAnswer = Annotated[
    Annotated[OfDocuments, Tag("documents")] | Annotated[OfRecord, Tag("record")],
    Discriminator(
        lambda body: "record" if isinstance(body, dict) and "question_id" in body else "documents"
    ),
]


class Search(_Request):
    top_k: _Count = SECTIONS_READ
    only: _Patterns = None


class Mark(_Request):
    question: Annotated[_Text, Field(pattern=_NOT_BLANK)]
    mark: Literal["right", "wrong"]
    answers: Annotated[list[_Text], Field(max_length=10)] | None = None  # None if not known
    file: _Text | None = None


class DifySetting(BaseModel):
    top_k: Annotated[int, Field(ge=1, le=100)] = SECTIONS_READ
    score_threshold: _Share = None


class DifyQuery(BaseModel):
    """Unknown fields are allowed, since Dify's versions differ."""

    knowledge_id: str = ""
    query: Annotated[str, Field(min_length=1)]  # it may be a whole conversation
    retrieval_setting: DifySetting = DifySetting()
    metadata_condition: dict[str, Any] | None = None


@dataclass
class DifyRecord:
    content: str
    score: float
    title: str
    metadata: dict[str, Any]


@dataclass
class DifyRecords:
    records: list[DifyRecord]


@dataclass
class Answers:
    answers: list[Answer]


@dataclass
class Sections:
    sections: list[Finding]


@dataclass
class Files:
    files: list[str]
    skipped: list[dict[str, str]]  # each a `file` and a `cause`
    hidden: int  # files and folders, which are not named
    takes_marks: bool
    gives_originals: bool
    seconds: float  # that a question may take


@dataclass
class Fault:
    detail: str
