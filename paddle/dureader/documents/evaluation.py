"""Scores a collection on a user's questions, and says where the others were lost."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

from dureader.documents.collection import Collection
from dureader.documents.extent import LONGEST_ANSWER
from dureader.documents.finding import Finding
from dureader.documents.questions import Labelled, is_file_of
from dureader.documents.sections import LONGEST_LIST
from dureader.scoring.metrics import exact_match_and_f1
from dureader.scoring.results import interval_of_mean

Result = Literal[
    "right", "lost_by_retrieval", "lost_by_reading", "lost_by_declining", "refused", "not_refused"
]


class Outcome(Struct):
    question: Labelled
    found: Finding
    result: Result
    f1: float


class Tally(Struct, kw_only=True, omit_defaults=True):
    questions: int
    answerable: int
    right: int
    lost_by_retrieval: int  # no section that was read holds the answer
    lost_by_reading: int
    lost_by_declining: int  # the best answer was right, and below the threshold
    unanswerable: int
    refused: int  # of the unanswerable
    f1: float  # of characters, over the answerable; a refusal counts as 0
    interval: dict[str, list[float]]  # 95%, in per cent, of right, refused and f1
    by_kind: "dict[str, Tally] | None" = None


def examine(collection: Collection, question: Labelled, min_confidence: float | None) -> Outcome:
    reading = collection._read(question.question)
    best, found = reading.answer(1, 0), reading.answer(1, min_confidence)
    if not question.answers:
        return Outcome(question, found, "not_refused" if found.text else "refused", 0.0)
    result: Result = "right" if found.text else "lost_by_declining"
    if not is_right(question, best):
        was_read = any(holds_answer(question, hit.section.text) for hit in reading.hits)
        result = "lost_by_reading" if was_read else "lost_by_retrieval"
    return Outcome(question, found, result, exact_match_and_f1(found.text, question.answers)[1])


def is_right(question: Labelled, found: Finding) -> bool:
    """It holds a reference and is not too long; or it is a fair part of one, from its file."""
    text, is_list = _comparable(found.text), question.kind == "structure"
    references = list(map(_comparable, question.answers))
    is_long = is_list or max(map(len, references)) > LONGEST_ANSWER
    if any(reference in text for reference in references if reference):
        return len(text) <= (LONGEST_LIST if is_long else LONGEST_ANSWER)
    is_part = any(text in own and len(text) >= max(len(own) / 4, 2) for own in references)
    return is_part and not is_list and is_file_of(question, found.file)


def holds_answer(question: Labelled, text: str) -> bool:
    """A long answer may lie across two sections, so either end of it counts."""
    text, references = _comparable(text), map(_comparable, question.answers)
    return any(own[:20] in text or own[-20:] in text for own in references if own)


def tally(outcomes: Iterable[Outcome], by_kind: bool = True) -> Tally:
    outcomes = list(outcomes)
    counts = Counter(own.result for own in outcomes)
    answerable = [own for own in outcomes if own.question.answers]
    samples = {
        "right": [100.0 * (own.result == "right") for own in answerable],
        "refused": [
            100.0 * (own.result == "refused") for own in outcomes if not own.question.answers
        ],
        "f1": [100 * own.f1 for own in answerable],
    }
    kinds = sorted({own.question.kind for own in outcomes if own.question.kind and by_kind})
    return Tally(
        questions=len(outcomes),
        answerable=len(answerable),
        right=counts["right"],
        lost_by_retrieval=counts["lost_by_retrieval"],
        lost_by_reading=counts["lost_by_reading"],
        lost_by_declining=counts["lost_by_declining"],
        unanswerable=len(outcomes) - len(answerable),
        refused=counts["refused"],
        f1=sum(samples["f1"]) / (len(answerable) or 1),
        interval={name: interval_of_mean(values) for name, values in samples.items() if values},
        by_kind={k: tally((o for o in outcomes if o.question.kind == k), False) for k in kinds}
        or None,
    )


def _comparable(text: str) -> str:
    return "".join(re.findall(r"[^\W_]|%", unicodedata.normalize("NFKC", text).lower()))
