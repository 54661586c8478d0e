"""Fits the confidence of `ask`, on questions that the reader has not trained on."""

from collections.abc import Iterable

import numpy as np

from dureader.documents.answering.choice import Choice
from dureader.documents.answering.finding import Finding
from dureader.documents.evaluation.questions import Labelled
from dureader.documents.evaluation.rightness import is_right
from dureader.model.calibration import (
    SectionCalibration,
    best_threshold,
    logistic_regression,
    sigmoid,
)
from dureader.scoring.metrics import exact_match_and_f1

FEWEST_QUESTIONS = 100
_COST_OF_A_WRONG_ANSWER = 0.5  # where a right one gains 1, and a refusal nothing


def fit_confidence(asked: Iterable[tuple[Labelled, Choice]]) -> SectionCalibration | None:
    """First the weights, on all candidates. Then their scale, on each question's best alone.

    Cells and FAQ answers are left out, since their confidence is no regression.
    """
    names: list[str] = []
    inputs, outcomes = [], []  # of each question: [candidates, names] and [candidates, 2]
    for question, choice in asked:
        if candidates := [candidate for candidate in choice.candidates if candidate.evidence]:
            names = list(candidates[0].evidence)
            inputs.append(np.array([list(c.evidence.values()) for c in candidates], float))
            outcomes.append(np.array([_outcome(question, c.finding()) for c in candidates]))
    if not inputs:
        return None
    weights = _with_their_signs(names, np.concatenate(inputs), np.concatenate(outcomes)[:, 0])
    bests = [int((rows @ weights).argmax()) for rows in inputs]
    logits = np.array([rows[best] @ weights for rows, best in zip(inputs, bests, strict=True)])
    right, worth = np.array([rows[best] for rows, best in zip(outcomes, bests, strict=True)]).T
    scale, shift = logistic_regression(np.column_stack([logits, np.ones(len(logits))]), right)
    if scale <= 0:
        return None
    weights *= scale
    weights[names.index("bias")] += shift
    confidences = sigmoid(scale * logits + shift)
    threshold = best_threshold(confidences, worth - _COST_OF_A_WRONG_ANSWER * (1 - worth))
    stored = dict(zip(names, weights.round(4).tolist(), strict=True))
    return SectionCalibration(stored, round(threshold, 4))


def _outcome(question: Labelled, found: Finding) -> tuple[float, float]:
    """Whether it is right, and what it is worth: a part of a long answer is worth its F1."""
    right = float(is_right(question, found.text, found.file))
    return right, max(right, exact_match_and_f1(found.text, question.answers)[1])


def _with_their_signs(names: list[str], inputs: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Evidence whose weight would point the wrong way gets none: that is chance in a small set."""
    signs = np.array(
        [0 if name == "bias" else -1 if name.startswith("lacks") else 1 for name in names]
    )
    inputs = inputs.copy()
    while ((weights := logistic_regression(inputs, targets)) * signs).min() < 0:
        inputs[:, (weights * signs).argmin()] = 0
    return weights
