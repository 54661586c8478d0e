"""Scores of a set of predictions, with breakdowns, intervals and paired differences."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from dureader.data.records import Prediction, Reference
from dureader.errors import DuReaderError
from dureader.scoring.scorers import SCORERS, Array

FIGURES = {"f1": "F1", "exact_match": "exact match", "rouge_l": "ROUGE-L", "bleu_4": "BLEU-4"}
RESAMPLES = 1000
MOST_GROUPS_WITH_INTERVALS = 20


class Scores(Struct, kw_only=True, omit_defaults=True):
    """From 0 to 100. A figure that the scorer does not give is None."""

    scorer: str | None = None
    questions: int
    f1: float | None = None
    exact_match: float | None = None
    rouge_l: float | None = None
    bleu_4: float | None = None
    interval: dict[str, list[float]] | None = None  # 95%, for each figure
    missing: int | None = None
    unknown: int | None = None
    without_reference: int | None = None
    failed: int | None = None  # a chat model's call failed, so they are not scored
    by_source: "dict[str, Scores] | None" = None
    by_type: "dict[str, Scores] | None" = None
    against: str | None = None
    difference: "Scores | None" = None

    def figures(self) -> dict[str, float]:
        """Those that it has, the main one first."""
        names = "f1", "exact_match", "rouge_l", "bleu_4"
        return {name: value for name in names if (value := getattr(self, name)) is not None}

    def groups(self) -> "list[tuple[str, Scores]]":
        """All questions, then each source and type that says something of them."""
        parts = [*(self.by_source or {}).items(), *(self.by_type or {}).items()]
        told = [(n, part) for n, part in parts if n != "unknown" or part.questions < self.questions]
        return [("all", self), *told]


@dataclass
class Result:
    scorer: str
    references: list[Reference]  # those that are scored
    statistics: Array  # [questions, statistics]
    missing: int
    unknown: int
    without_reference: int

    def scores(self) -> dict[str, float]:
        """The scorer's main figure comes first."""
        return _floats(SCORERS[self.scorer].scores(self.statistics.sum(0)))

    def of_each_question(self) -> Array:
        """The main figure, [questions]."""
        return next(iter(SCORERS[self.scorer].scores(self.statistics).values()))

    def summary(self) -> Scores:
        return replace(
            self._summarise(self.statistics),
            scorer=self.scorer,
            missing=self.missing,
            unknown=self.unknown,
            without_reference=self.without_reference,
            by_source=self._breakdown([r.source for r in self.references]),
            by_type=self._breakdown([r.question_type or r.category for r in self.references]),
        )

    def _summarise(self, statistics: Array, with_intervals: bool = True) -> Scores:
        scores = SCORERS[self.scorer].scores
        interval = intervals(scores(resampled_sums(statistics))) if with_intervals else None
        figures: dict[str, Any] = _floats(scores(statistics.sum(0)))
        return Scores(questions=len(statistics), interval=interval, **figures)

    def _breakdown(self, groups: Sequence[str | None]) -> dict[str, Scores]:
        rows: dict[str, list[int]] = {}
        for number, group in enumerate(groups):
            rows.setdefault(group or "unknown", []).append(number)
        is_few = len(rows) <= MOST_GROUPS_WITH_INTERVALS
        return {n: self._summarise(self.statistics[rows[n]], is_few) for n in sorted(rows)}


def score(
    predictions: Iterable[Prediction], references: Sequence[Reference], scorer: str = "baseline"
) -> Result:
    """A question without reference answers is left out; a missing prediction counts as empty."""
    given = {str(prediction.question_id): prediction for prediction in predictions}
    with_impossible = SCORERS[scorer].scores_impossible
    scored = [r for r in references if r.answers or (r.is_impossible and with_impossible)]
    if not scored:
        raise DuReaderError("no question has reference answers, so there is nothing to score")
    rows = [
        SCORERS[scorer].statistics(given.get(str(r.question_id)) or Prediction(r.question_id), r)
        for r in scored
    ]
    return Result(
        scorer,
        scored,
        np.array(rows, dtype=np.float64),
        missing=sum(str(reference.question_id) not in given for reference in scored),
        unknown=len(given.keys() - {str(reference.question_id) for reference in references}),
        without_reference=len(references) - len(scored),
    )


def resampled_sums(statistics: Array) -> Array:
    """[resamples, statistics]. The seed is fixed, so equal sizes get equal resamples."""
    random, size = np.random.default_rng(0), len(statistics)
    draws = (
        np.bincount(random.integers(size, size=size), minlength=size) for _ in range(RESAMPLES)
    )
    return np.array([counts.astype(np.float64) @ statistics for counts in draws])


def intervals(samples: dict[str, Array]) -> dict[str, list[float]]:
    return {name: np.percentile(values, [2.5, 97.5]).tolist() for name, values in samples.items()}


def _floats(scores: dict[str, Array]) -> dict[str, float]:
    return {name: float(value) for name, value in scores.items()}
