"""Any number of systems on the same questions, each perhaps with several seeds."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from msgspec import Struct

from dureader.scoring.results import Result, Scores, intervals, resampled_sums
from dureader.scoring.scorers import SCORERS, Array

# The 97.5% points of Student's t, by its degrees of freedom.
_T = {np.inf: 1.960, 30: 2.042, 10: 2.228, 5: 2.571, 4: 2.776, 3: 3.182, 2: 4.303, 1: 12.706}


class Figure(Struct):
    """From 0 to 100. Intervals are 95%, over the questions and, if there are several, the seeds."""

    mean: float  # over the seeds
    spread: float | None  # their standard deviation; None for one seed
    interval: list[float]
    difference: float | None  # from the system that is compared with; None for that one
    difference_interval: list[float] | None


class Row(Struct):
    system: str
    group: str  # all, or a source such as search
    seeds: int
    questions: int
    figures: dict[str, Figure]  # by the names in `Scores`, the main one first


class _Scored(NamedTuple):
    """One figure of one system."""

    values: Array  # [seeds]
    samples: Array  # [resamples of the questions, seeds]


def compare(systems: Mapping[str, Sequence[Result]], against: str | None = None) -> list[Row]:
    """Every result must be of the same questions. `against` is by default the first system."""
    against = next(iter(systems)) if against is None else against
    first = next(iter(systems.values()))[0]
    sources = np.array([reference.source or "unknown" for reference in first.references])
    groups = {"all": np.full(len(sources), True)}
    if len(set(sources)) > 1:
        groups |= {str(source): sources == source for source in sorted(set(sources))}
    rows = []
    for group, chosen in groups.items():
        scored = {system: _scores(seeds, chosen) for system, seeds in systems.items()}
        for system, seeds in systems.items():
            figures = {
                name: _figure(ours, None if system == against else scored[against][name])
                for name, ours in scored[system].items()
            }
            rows.append(Row(system, group, len(seeds), int(chosen.sum()), figures))
    return rows


def _scores(seeds: Sequence[Result], chosen: np.ndarray) -> dict[str, _Scored]:
    """All are resampled with the same questions, so their differences are paired."""
    scores = SCORERS[seeds[0].scorer].scores
    statistics = np.stack([result.statistics[chosen] for result in seeds], axis=1)
    sums = resampled_sums(statistics.reshape(len(statistics), -1))
    samples = scores(sums.reshape(-1, *statistics.shape[1:]))
    return {name: _Scored(v, samples[name]) for name, v in scores(statistics.sum(0)).items()}


def _figure(ours: _Scored, theirs: _Scored | None) -> Figure:
    mean, samples = float(ours.values.mean()), ours.samples.mean(1)
    spread = float(ours.values.std(ddof=1)) if len(ours.values) > 1 else None
    low, high = _interval(mean, samples, [ours])
    figure = Figure(mean, spread, [max(low, 0.0), min(high, 100.0)], None, None)
    if theirs:
        figure.difference = mean - float(theirs.values.mean())
        gaps = samples - theirs.samples.mean(1)
        figure.difference_interval = _interval(figure.difference, gaps, [ours, theirs])
    return figure


def _interval(mean: float, samples: Array, systems: list[_Scored]) -> list[float]:
    """Questions and seeds as crossed random effects, with Satterthwaite's degrees of freedom.

    Resampling three seeds would give too narrow an interval, so their variance is added instead.
    """
    systems = [system for system in systems if len(system.values) > 1]
    if not systems:
        return intervals({"mean": samples})["mean"]
    of_seeds = counted_twice = doubt = 0.0
    for values, by_seed in systems:
        count = len(values)
        variance = float(values.var(ddof=1)) / count
        of_seeds, doubt = of_seeds + variance, doubt + variance**2 / (count - 1)
        # A seed's luck on single questions is in both variances.
        luck = by_seed - by_seed.mean(1, keepdims=True)
        counted_twice += float(luck.var(0).mean()) / (count - 1)
    total = float(samples.var()) + max(of_seeds - counted_twice, 0)
    per_degree = doubt / total**2 if total else 0.0
    t = np.interp(per_degree, [1 / degrees for degrees in _T], list(_T.values()))
    return [mean + side * float(t * total**0.5) for side in (-1, 1)]


def difference(ours: Result, theirs: Result) -> Scores:
    """Paired: both sides are resampled with the same questions."""
    scores = SCORERS[ours.scorer].scores
    first, second = (scores(resampled_sums(side.statistics)) for side in (ours, theirs))
    gaps: dict[str, Any] = {name: v - theirs.scores()[name] for name, v in ours.scores().items()}
    interval = intervals({name: first[name] - second[name] for name in first})
    return Scores(questions=len(ours.references), interval=interval, **gaps)
