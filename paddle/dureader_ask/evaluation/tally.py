"""Scores a collection on a user's questions, and says where the others were lost."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Literal

import numpy as np
from msgspec import Struct

from dureader.scoring.metrics import exact_match_and_f1
from dureader.scoring.results import intervals, resampled_sums
from dureader_ask.answering.choice import Choice
from dureader_ask.answering.finding import Finding
from dureader_ask.evaluation.labelled import Labelled
from dureader_ask.evaluation.rightness import holds_answer, holds_reference, is_right

RANKS = (1, 3, 8)

Result = Literal[
    "right", "lost_by_retrieval", "lost_by_reading", "lost_by_declining", "refused", "not_refused"
]


class Outcome(Struct):
    question: Labelled
    found: Finding
    result: Result
    f1: float
    rank: int | None = None  # from 1, of the first section that was read and holds the answer
    in_sight: bool = False  # it was given rightly; or none was, and a section shown holds it
    is_marked_rightly: bool = False  # it was given, and the value that is marked in it is right


class Tally(Struct, kw_only=True, omit_defaults=True):
    questions: int
    answerable: int
    given: int  # answers, also to questions that have none
    right: int
    marked_rightly: int  # of the answers given, those whose marked value is right
    in_sight: int
    lost_by_retrieval: int  # no section that was read holds the answer
    lost_by_reading: int
    lost_by_declining: int  # the best answer was right, and below the threshold
    unanswerable: int
    refused: int  # of the unanswerable
    f1: float  # of the marked value's characters, over the answerable; a refusal counts as 0
    section_in_first: dict[str, int]  # how many answers lie in the first 1, 3 and 8 sections
    interval: dict[
        str, list[float]
    ]  # 95%, in per cent, of right_of_given, in_sight, right, refused, f1
    failed: int = 0  # a chat model's call failed, so no other figure counts them
    by_kind: "dict[str, Tally] | None" = None


def examine(question: Labelled, choice: Choice, min_confidence: float | None = None) -> Outcome:
    best, found = choice.answer(1, 0), choice.answer(1, min_confidence)
    if not question.answers:
        return Outcome(question, found, "not_refused" if found.text else "refused", 0.0)
    rank = next((n for n, hit in enumerate(choice.hits, 1) if holds_answer(question, hit)), None)
    result: Result = "right" if found.text else "lost_by_declining"
    if not (choice.candidates and is_right(question, best.text, best.file)):
        result = "lost_by_reading" if rank else "lost_by_retrieval"
    mark = found.guess.text if found.text and found.guess else ""
    f1 = exact_match_and_f1(mark, question.answers)[1]
    is_shown = any(holds_reference(question, section.text) for section in found.nearest)
    is_marked = bool(mark) and is_right(question, mark, found.file)
    return Outcome(question, found, result, f1, rank, result == "right" or is_shown, is_marked)


def tally(outcomes: Iterable[Outcome], by_kind: bool = True) -> Tally:
    outcomes = list(outcomes)
    counts = Counter(outcome.result for outcome in outcomes)
    answerable = [outcome for outcome in outcomes if outcome.question.answers]
    samples = {
        "right": [100.0 * (outcome.result == "right") for outcome in answerable],
        "refused": [100.0 * (o.result == "refused") for o in outcomes if not o.question.answers],
        "f1": [100 * outcome.f1 for outcome in answerable],
    }
    kinds = sorted(
        {outcome.question.kind for outcome in outcomes if outcome.question.kind and by_kind}
    )
    given = sum(bool(outcome.found.text) for outcome in outcomes)
    in_sight = sum(outcome.in_sight for outcome in outcomes)
    shares = {"right_of_given": (counts["right"], given), "in_sight": (in_sight, len(answerable))}
    interval = {name: wilson_interval(*share) for name, share in shares.items() if share[1]}
    interval |= {name: interval_of_mean(values) for name, values in samples.items() if values}
    return Tally(
        questions=len(outcomes),
        answerable=len(answerable),
        given=given,
        right=counts["right"],
        marked_rightly=sum(outcome.is_marked_rightly for outcome in outcomes),
        in_sight=in_sight,
        lost_by_retrieval=counts["lost_by_retrieval"],
        lost_by_reading=counts["lost_by_reading"],
        lost_by_declining=counts["lost_by_declining"],
        unanswerable=len(outcomes) - len(answerable),
        refused=counts["refused"],
        f1=sum(samples["f1"]) / (len(answerable) or 1),
        section_in_first={str(n): sum(0 < (o.rank or 0) <= n for o in outcomes) for n in RANKS},
        interval=interval,
        by_kind={k: tally((o for o in outcomes if o.question.kind == k), False) for k in kinds}
        or None,
    )


def interval_of_mean(values: Sequence[float]) -> list[float]:
    means = resampled_sums(np.array(values)) / len(values)
    return intervals({"mean": means})["mean"]


def wilson_interval(hits: int, count: int, z: float = 1.96) -> list[float]:
    """Of a share in per cent; by default 95%. Unlike the bootstrap's, it never lacks a width."""
    spread = z * math.sqrt(hits * (count - hits) / (count or 1) + z**2 / 4)
    return [100 * (hits + z**2 / 2 + side * spread) / (count + z**2) for side in (-1, 1)]
