"""The chance that an answer in prose is right: a logistic regression, stored with each reader."""

import math
import re
from collections.abc import Mapping

from dureader.documents.answering import extent
from dureader.documents.retrieval.search import Hit, Retrieval
from dureader.model.calibration import SectionCalibration
from dureader.preprocess.question_words import wanted_by
from dureader.preprocess.segmentation import Range

_JUST_BEFORE = 60  # characters
_LEAST = 1e-4
# What a folder without its own has always been given. It is kept so that those answer as before.
_EARLIER_WEIGHTS = {
    "reader": 0.3,
    "rank": 2.1,
    "coverage": 2.7,
    "in_its_sentence": 0.4,
    "just_before": 0.7,
    "by_structure": 0.85,
    "lacks_a_name": -1.8,
    "lacks_a_value": -0.3,
    "bias": -4.4,
}
_EARLIER_HIGHEST_THRESHOLD = 0.3
_EARLIER_LEAST_THRESHOLD = 0.05  # so that a model without a threshold declines too


def earlier_calibration(threshold: float) -> SectionCalibration:
    """For a model with that threshold on single texts."""
    threshold = min(max(threshold, _EARLIER_LEAST_THRESHOLD), _EARLIER_HIGHEST_THRESHOLD)
    return SectionCalibration(_EARLIER_WEIGHTS, threshold)


def evidence_of(
    retrieval: Retrieval,
    hit: Hit,
    text: str,
    span: Range,
    chances: tuple[float, float],
    by_structure: bool,
) -> dict[str, float]:
    """`chances` are the reader's confidence in this span, and its highest in any section."""
    start, end = span
    logit, highest = map(_logit, chances)
    lacking = [term for term in retrieval.weights if term.isascii() and term not in hit.terms]
    wanted = wanted_by(retrieval.question)
    return {
        "reader": logit,
        "behind_the_surest": logit - highest,
        "rank": hit.score / retrieval.hits[0].score,
        # Shares of the question: in the section, in the answer's sentences, and just before it.
        "coverage": retrieval.share_of(hit.terms),
        "in_its_sentence": retrieval.share_in(text[slice(*extent.sentences(text, start, end))]),
        "just_before": retrieval.share_in(text[:start][-_JUST_BEFORE:]),
        "by_structure": by_structure,  # it is a list, or a FAQ's answer
        "is_the_list_asked_for": by_structure and wanted == "list",
        "lacks_a_name": any(term[0].isalpha() for term in lacking),  # a Latin word of the question
        "lacks_a_year": any(re.fullmatch(r"(19|20)\d\d", term) for term in lacking),
        "lacks_a_value": wanted == "value" and not extent.QUANTITY.search(text[start:end]),
        "bias": 1.0,
    }


def confidence_of(evidence: Mapping[str, float], weights: Mapping[str, float]) -> float:
    logit = sum(weights.get(name, 0.0) * value for name, value in evidence.items())
    return (1 + math.tanh(logit / 2)) / 2


def _logit(chance: float) -> float:
    chance = min(max(chance, _LEAST), 1 - _LEAST)
    return math.log(chance / (1 - chance))
