"""Fits a model's confidence on a validation set, and chooses where it declines."""

import numpy as np

from dureader.data.records import Reference
from dureader.models.calibration import Calibration, evidence, sigmoid
from dureader.models.regression import descend
from dureader.readers.answers import Reading, as_prediction
from dureader.scoring.metrics import exact_match_and_f1
from dureader.scoring.results import score


def fit_weights(rows: list[list[float]], is_right: list[bool]) -> list[float]:
    """No weight but the bias is negative, so a likelier span never gets a lower confidence."""
    inputs, targets = np.array(rows).reshape(-1, 3), np.array(is_right, float)
    weights = descend(
        inputs, lambda scores: sigmoid(scores) - targets, np.zeros(3), np.array([1, 1, 0])
    )
    return list(weights.tolist())


def best_threshold(confidences: np.ndarray, gains: np.ndarray) -> float:
    """`gains` is what answering each question scores, less what declining it does."""
    values, groups = np.unique(confidences, return_inverse=True)
    answered = np.append(np.bincount(groups, gains)[::-1].cumsum()[::-1], 0)  # from each value up
    first = int(answered.argmax())
    return 0.0 if first == 0 else float((values[first - 1] + np.append(values, 1)[first]) / 2)


RIGHT_F1 = 0.5  # for calibration, an answer is right from this character F1 up


def calibrate(answered: list[tuple[Reference, Reading]], scorer: str) -> Calibration | None:
    usable = [(r, read) for r, read in answered if read.answers and (r.answers or r.is_impossible)]
    if not usable:
        return None
    references = [reference for reference, _ in usable]
    pairs = [(reading.answerable, reading.answers[0].score) for _, reading in usable]
    lines = [as_prediction(reference, reading.answers) for reference, reading in usable]
    is_right = [
        exact_match_and_f1(line.answers[0], reference.answers)[1] >= RIGHT_F1
        for line, reference in zip(lines, references, strict=True)
    ]
    calibration = Calibration(fit_weights([evidence(*pair) for pair in pairs], is_right))
    if_answered = score(lines, references, scorer).of_each_question()
    if_declined = np.array([100 * reference.is_impossible for reference in references])
    confidences = np.array([calibration.confidence(*pair) for pair in pairs])
    calibration.threshold = best_threshold(confidences, if_answered - if_declined)
    return calibration
