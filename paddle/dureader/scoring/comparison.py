"""Any number of systems on the same questions, each perhaps with several seeds."""

from collections.abc import Mapping, Sequence

import numpy as np
from msgspec import Struct

from dureader.scoring.results import Result, intervals, resampled_sums
from dureader.scoring.scorers import SCORERS, Array


class Figure(Struct):
    """From 0 to 100. Intervals are 95%, over the questions."""

    mean: float  # over the seeds
    spread: float | None  # their standard deviation; None for one seed
    interval: list[float]
    difference: float | None  # from the first system; None for that one
    difference_interval: list[float] | None


class Row(Struct):
    system: str
    group: str  # all, or a source such as search
    seeds: int
    questions: int
    figures: dict[str, Figure]  # by the names in `Scores`, the main one first


def compare(systems: Mapping[str, Sequence[Result]]) -> list[Row]:
    """Every result must be of the same questions."""
    first = next(iter(systems.values()))[0]
    sources = np.array([reference.source or "unknown" for reference in first.references])
    groups = {"all": np.full(len(sources), True)}
    if len(set(sources)) > 1:
        groups |= {str(source): sources == source for source in sorted(set(sources))}
    rows = []
    for group, chosen in groups.items():
        baseline = None
        for system, seeds in systems.items():
            values, samples = _scores(seeds, chosen)
            figures = {name: _figure(name, (values, samples), baseline) for name in values}
            rows.append(Row(system, group, len(seeds), int(chosen.sum()), figures))
            baseline = baseline or (values, samples)
    return rows


Scored = tuple[dict[str, Array], dict[str, Array]]  # each figure as [seeds], and as [resamples]


def _scores(seeds: Sequence[Result], chosen: np.ndarray) -> Scored:
    """All are resampled with the same questions, so their differences are paired."""
    scores = SCORERS[seeds[0].scorer].scores
    statistics = np.stack([result.statistics[chosen] for result in seeds], axis=1)
    sums = resampled_sums(statistics.reshape(len(statistics), -1)).reshape(
        -1, *statistics.shape[1:]
    )
    return scores(statistics.sum(0)), {
        name: figure.mean(1) for name, figure in scores(sums).items()
    }


def _figure(name: str, scored: Scored, baseline: Scored | None) -> Figure:
    values, samples = scored[0][name], scored[1][name]
    spread = float(values.std(ddof=1)) if len(values) > 1 else None
    figure = Figure(float(values.mean()), spread, intervals({name: samples})[name], None, None)
    if baseline:
        figure.difference = figure.mean - float(baseline[0][name].mean())
        figure.difference_interval = intervals({name: samples - baseline[1][name]})[name]
    return figure
