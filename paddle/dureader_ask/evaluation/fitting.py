"""Fits the confidence of `ask`, on questions that the reader has not trained on."""

import zlib
from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from dureader.extensions.language.question_words import SHORT, wanted_by
from dureader.models.calibration import SectionCalibration, sigmoid
from dureader.models.regression import descend
from dureader_ask.answering import confidence
from dureader_ask.answering.choice import Candidate, Choice
from dureader_ask.evaluation.labelled import Labelled
from dureader_ask.evaluation.rightness import is_right
from dureader_ask.evaluation.tally import wilson_interval

FEWEST_QUESTIONS = 100
PROMISE = 0.9  # the least share of the given answers that are right, for any reader
_MARGIN = 1.645  # standard errors: a one-sided 95% bound
_LOWEST_THRESHOLD = 60  # per cent; a less likely answer is not sure, even if the mean would hold
_FOLDS = 5
_SPARE = 12  # characters around a short answer
_WORTH_OF_A_LOOSE_ANSWER = 0.25  # in the ranking, so that the tighter of two right ones wins
_WORTH_OF_ITS_SENTENCE = 0.05  # where that is right, and the marked value is not

Weights = dict[str, float]


@dataclass
class Trial:
    """A question as a reader read it."""

    question: Labelled
    choice: Choice
    is_usual: bool = True  # only such questions choose the threshold; near misses do not

    def __post_init__(self) -> None:
        question, self.worth = self.question, dict[Candidate, float]()
        is_short = wanted_by(question.question) in SHORT
        longest = max(map(len, question.answers), default=0) + _SPARE
        for candidate in self.choice.candidates:
            found, mark = candidate.as_an_answer(), candidate.as_a_guess().text
            worth = _WORTH_OF_A_LOOSE_ANSWER if is_short and len(mark) > longest else 1.0
            worth = worth if is_right(question, mark, found.file) else _WORTH_OF_ITS_SENTENCE
            self.worth[candidate] = worth * is_right(question, found.text, found.file)

    @property
    def fold(self) -> int:
        """The questions on one file stay together."""
        return zlib.adler32((self.question.file or self.question.question).encode()) % _FOLDS


def fit_confidence(
    readings: Sequence[Sequence[Trial]],
    start: SectionCalibration | None = None,
    leave_out: Container[str] = (),
) -> SectionCalibration | None:
    """One fit for the trials of one or more readers. With `start`, the weights stay near those.

    Each fold is answered with weights that did not see it, and those answers choose the
    threshold. None means that no threshold keeps the promise for each reader.
    """
    readings = [[trial for trial in trials if trial.choice.candidates] for trials in readings]
    trials = [trial for of_a_reader in readings for trial in of_a_reader]
    answered: list[list[tuple[float, bool]]] = [[] for _ in readings]
    for fold in range(_FOLDS):
        ranking, weights = _fit([t for t in trials if t.fold != fold], start, leave_out)
        for outcomes, of_a_reader in zip(answered, readings, strict=True):
            for trial in (t for t in of_a_reader if t.fold == fold and t.is_usual):
                best, evidence = confidence.ranked(trial.choice.candidates, ranking)[0]
                if not confidence.has_a_veto(evidence):
                    chance = confidence.confidence_of(evidence, weights)
                    outcomes.append((chance, trial.worth[best] > 0))
    threshold = safe_threshold(*answered)
    if threshold > 1:
        return None
    ranking, weights = _fit(trials, start, leave_out)
    return SectionCalibration(weights, threshold, ranking, start.least_match if start else 0.0)


def safe_threshold(*answered: list[tuple[float, bool]]) -> float:
    """The lowest from which each reader keeps the promise, with a margin: so does the lower
    confidence bound of their mean share."""
    for percent in range(_LOWEST_THRESHOLD, 100):
        given = [[right for chance, right in own if chance >= percent / 100] for own in answered]
        right, count = (round(sum(map(total, given)) / len(given)) for total in (sum, len))
        is_kept = all(sum(of_a_reader) >= PROMISE * len(of_a_reader) for of_a_reader in given)
        if is_kept and wilson_interval(right, count, _MARGIN)[0] >= 100 * PROMISE:
            return percent / 100
    return np.inf


def _fit(
    trials: list[Trial], start: SectionCalibration | None, leave_out: Container[str]
) -> tuple[Weights, Weights]:
    """First the ranking, where a candidate is right. Then whether the best one is."""
    solved = [trial for trial in trials if any(trial.worth.values())]
    rows = [candidate.evidence for trial in solved for candidate in trial.worth]
    worth = np.array([worth for trial in solved for worth in trial.worth.values()])
    owners = np.repeat(np.arange(len(solved)), [len(trial.worth) for trial in solved])

    def slope_of_ranking(scores: np.ndarray) -> np.ndarray:
        odds = np.exp(scores.clip(-50, 50))
        of_all, of_right = (np.bincount(owners, part)[owners] for part in (odds, odds * worth))
        return np.asarray(odds / of_all - odds * worth / of_right)

    ranking = _descend(rows, slope_of_ranking, start.ranking if start else {}, leave_out)
    bests = [_best(trial, ranking) for trial in trials]
    right = np.array([t.worth[best] > 0 for t, (best, _) in zip(trials, bests, strict=True)])
    rows, usual = [evidence for _, evidence in bests], start.weights if start else {}
    return ranking, _descend(rows, lambda scores: sigmoid(scores) - right, usual, leave_out)


def _best(trial: Trial, ranking: Weights) -> tuple[Candidate, Weights]:
    return confidence.ranked(trial.choice.candidates, ranking)[0]


def _descend(
    rows: Sequence[Mapping[str, float]],
    slope: Callable[[np.ndarray], np.ndarray],
    usual: Weights,
    leave_out: Container[str],
) -> Weights:
    """A weight never points against its name: in a small set that would be chance."""
    if not rows:
        return usual
    names = sorted({name for row in rows for name in row if name not in leave_out} | set(usual))
    inputs = np.array([[row.get(name, 0.0) for name in names] for row in rows], float)
    signs = np.array(
        [0 if n.startswith("bias") else -1 if n.startswith("lacks") else 1 for n in names]
    )
    weights = descend(inputs, slope, np.array([usual.get(name, 0.0) for name in names]), signs)
    return {
        name: round(w, 3) for name, w in zip(names, weights.tolist(), strict=True) if round(w, 3)
    }
