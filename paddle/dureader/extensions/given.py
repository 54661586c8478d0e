"""A user's own paragraph scores and prior, which the documents carry as fields."""

import math
from typing import Any

from dureader.baseline.documents import Limits, Text
from dureader.baseline.para_extraction import Joined, Paragraphs
from dureader.baseline.pipeline import top_paragraphs
from dureader.data.records import Record, Tokens
from dureader.errors import DuReaderError


def paragraph_scores(record: Record, number: int) -> list[float]:
    """Of that document. One without paragraphs needs none."""
    document = record.documents[number]
    scores, count = document.extra.get("paragraph_scores"), len(document.texts())
    if scores is None and count:
        raise DuReaderError(f"document {number} has no `paragraph_scores`, for --extraction given")
    scores = [] if scores is None else scores
    if not isinstance(scores, list | tuple) or not all(map(_is_number, scores)):
        raise DuReaderError(f"the `paragraph_scores` of document {number} are no list of numbers")
    if len(scores) != count:
        raise DuReaderError(
            f"document {number} has {count} paragraphs but {len(scores)} `paragraph_scores`"
        )
    return list(scores)


def choose(record: Record, text: Text, is_training: bool, limits: Limits) -> Joined:
    """The baseline's extraction, with the given scores in place of F1, and the same ties."""
    scores = paragraph_scores(record, text.number)

    def rank(question: Tokens, paragraphs: Paragraphs) -> list[int]:
        return sorted(paragraphs, key=lambda n: (-scores[text.numbers[n]], len(paragraphs[n])))

    return top_paragraphs(record, text, is_training, limits, rank)


def document_priors(record: Record) -> list[float]:
    """None is above 1, so that an answer's score is not."""
    priors = []
    for number, document in enumerate(record.documents):
        if (prior := document.extra.get("prior")) is None:
            raise DuReaderError(f"document {number} has no `prior`, for --rank_prior given")
        if not _is_number(prior) or prior < 0:
            raise DuReaderError(
                f"the `prior` of document {number} must be one number that is not negative"
            )
        priors.append(prior)
    if priors and not any(priors):
        raise DuReaderError("the `prior` of every document is 0")
    return [prior / max(1, *priors) for prior in priors]


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and math.isfinite(value)
