"""A user's own paragraph scores and prior, which the documents carry as fields."""

import math
from typing import Any, Final, Literal

from dureader.baseline.para_extraction import Paragraphs, Ranking
from dureader.data.records import Record, Tokens
from dureader.errors import DuReaderError

GIVEN: Final = "given"

Prior = list[float] | Literal["given"]  # a weight for each rank, and none for no prior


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


def ranking_by(scores: list[float]) -> Ranking:
    """In place of F1, and with the same ties."""

    def rank(question: Tokens, paragraphs: Paragraphs) -> list[int]:
        return sorted(paragraphs, key=lambda n: (-scores[n], len(paragraphs[n])))

    return rank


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
