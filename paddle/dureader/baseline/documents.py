"""A record's document as extraction sees it, and how its passage is stored in the record."""

from typing import Annotated, NamedTuple

from msgspec import Meta, Struct

from dureader.baseline.labels import related_paragraph
from dureader.baseline.para_extraction import (
    Joined,
    TokenSpan,
)
from dureader.data.records import (
    SPLITTER,
    Document,
    Origin,
    Record,
    Tokens,
)


class Limits(Struct, frozen=True, forbid_unknown_fields=True):
    max_p_len: Annotated[int, Meta(ge=1, description="tokens in a passage")] = 500
    top_k: Annotated[int, Meta(ge=1, description="paragraphs that extraction ranks first")] = 3
    splitter: Annotated[
        str, Meta(min_length=1, description="the token between paragraphs in extracted files")
    ] = SPLITTER
    max_p_num: Annotated[int, Meta(ge=1, description="documents read for a question")] = 5
    max_q_len: Annotated[int, Meta(ge=1, description="tokens in a question")] = 60


class Text(NamedTuple):
    number: int  # of the document
    title: Tokens
    paragraphs: list[Tokens]
    numbers: list[int]  # of those paragraphs in the document
    related: int | None  # the labelled one among them
    span: TokenSpan | None  # the answer's, in that paragraph


def text_of(record: Record, number: int) -> Text:
    document = record.documents[number]
    labelled, paragraphs = related_paragraph(document), document.segmented_paragraphs or []
    span = (
        record.answer_spans[0] if number == record.answer_document and record.answer_spans else None
    )
    return Text(
        number,
        document.segmented_title or [],
        paragraphs,
        list(range(len(paragraphs))),
        document.most_related_para if labelled else None,
        span if span and 0 <= span[0] <= span[1] < len(labelled) else None,
    )


def store(passage: Joined, document: Document, numbers: list[int]) -> None:
    """In Baidu's fields, and with its origin. `numbers` leads back to the document's paragraphs."""
    title, texts = document.title or "".join(document.segmented_title or []), document.texts()
    document.origin = [
        Origin(None, title, len(place))
        if n is None
        else Origin(numbers[n], texts[numbers[n]], len(place))
        for n, place in passage.places.items()
    ]
    document.segmented_paragraphs = [passage.tokens]
    document.paragraphs = ["".join(passage.tokens)]
    document.paragraphs_length = [len(passage.tokens)]
    document.segmented_paragraphs_scores = [1.0]
    document.most_related_para = 0
