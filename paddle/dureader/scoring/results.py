"""Scores of a set of predictions, with breakdowns, intervals and paired differences."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from dureader.corpus.records import Prediction, Reference
from dureader.errors import DuReaderError
from dureader.scoring.scorers import SCORERS, Array

RESAMPLES = 1000


@dataclass
class Result:
    scorer: str
    references: list[Reference]  # those that have answers
    statistics: Array  # [questions, statistics]
    missing: int
    unknown: int
    unanswerable: int

    def scores(self) -> dict[str, float]:
        """The scorer's main figure comes first."""
        return _floats(SCORERS[self.scorer].scores(self.statistics.sum(0)))

    def summary(self) -> dict[str, Any]:
        return {
            "scorer": self.scorer,
            **self._summarise(self.statistics),
            "missing": self.missing,
            "unknown": self.unknown,
            "without_reference": self.unanswerable,
            "by_source": self._breakdown([r.source for r in self.references]),
            "by_type": self._breakdown([r.question_type for r in self.references]),
        }

    def _summarise(self, statistics: Array) -> dict[str, Any]:
        scores = SCORERS[self.scorer].scores
        return {
            "questions": len(statistics),
            **_floats(scores(statistics.sum(0))),
            "interval": _intervals(scores(_resampled_sums(statistics))),
        }

    def _breakdown(self, groups: Sequence[str | None]) -> dict[str, Any]:
        names = np.array([group or "unknown" for group in groups])
        return {str(n): self._summarise(self.statistics[names == n]) for n in np.unique(names)}


def score(
    predictions: Iterable[Prediction], references: Sequence[Reference], scorer: str = "baseline"
) -> Result:
    """A question without reference answers is left out; a missing prediction counts as empty."""
    given = {str(prediction.question_id): prediction for prediction in predictions}
    scored = [reference for reference in references if reference.answers]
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
        unanswerable=len(references) - len(scored),
    )


def mean_over_runs(results: Sequence[Result]) -> Result:
    """Averages each question over runs on the same questions, such as several seeds."""
    statistics = np.mean([result.statistics for result in results], axis=0)
    return Result(**{**vars(results[0]), "statistics": statistics})


def difference(ours: Result, theirs: Result) -> dict[str, Any]:
    """Paired: both sides are resampled with the same questions."""
    scores = SCORERS[ours.scorer].scores
    first, second = (scores(_resampled_sums(side.statistics)) for side in (ours, theirs))
    return {
        **{name: value - theirs.scores()[name] for name, value in ours.scores().items()},
        "interval": _intervals({name: first[name] - second[name] for name in first}),
    }


def _resampled_sums(statistics: Array) -> Array:
    """[resamples, statistics]. The seed is fixed, so equal sizes get equal resamples."""
    random, size = np.random.default_rng(0), len(statistics)
    draws = (
        np.bincount(random.integers(size, size=size), minlength=size) for _ in range(RESAMPLES)
    )
    return np.array([counts.astype(np.float64) @ statistics for counts in draws])


def _intervals(samples: dict[str, Array]) -> dict[str, list[float]]:
    return {name: np.percentile(values, [2.5, 97.5]).tolist() for name, values in samples.items()}


def _floats(scores: dict[str, Array]) -> dict[str, float]:
    return {name: float(value) for name, value in scores.items()}
