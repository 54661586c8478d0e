"""Turns a network's scores into the chance that an answer is right, and finds where to decline."""

import numpy as np
from msgspec import Struct

_RIDGE = 1.0  # keeps the weights finite where a few questions separate perfectly
_LEAST = 1e-6


class Calibration(Struct):
    weights: list[float]  # of a logistic regression on `evidence`
    threshold: float = 0.0

    def confidence(self, answerable: float, score: float) -> float:
        return float(sigmoid(np.dot(self.weights, evidence(answerable, score))))


class SectionCalibration(Struct):
    """The confidence of `ask`. Weights go by the names of their evidence."""

    weights: dict[str, float]  # of a logistic regression: whether the best candidate is right
    threshold: float
    ranking: dict[str, float] = {}  # of a softmax over a question's candidates
    least_match: float = 0.0  # below this weight of a question, the files do not speak of it


def evidence(answerable: float, score: float) -> list[float]:
    """The logit that there is an answer, and the logarithm of the span's score if there is one."""
    span = min(max(score / max(answerable, 1e-30), _LEAST), 1)
    answerable = min(max(answerable, _LEAST), 1 - _LEAST)
    return [np.log(answerable / (1 - answerable)), np.log(span), 1.0]


def fit_weights(rows: list[list[float]], is_right: list[bool]) -> list[float]:
    """No weight but the bias is negative, so a likelier span never gets a lower confidence."""
    inputs, targets = np.array(rows).reshape(-1, 3), np.array(is_right, float)
    weights = logistic_regression(inputs, targets)
    while weights[:2].min() < 0:
        inputs[:, weights[:2].argmin()] = 0
        weights = logistic_regression(inputs, targets)
    return list(weights.tolist())


def best_threshold(confidences: np.ndarray, gains: np.ndarray) -> float:
    """`gains` is what answering each question scores, less what declining it does."""
    values, groups = np.unique(confidences, return_inverse=True)
    answered = np.append(np.bincount(groups, gains)[::-1].cumsum()[::-1], 0)  # from each value up
    first = int(answered.argmax())
    return 0.0 if first == 0 else float((values[first - 1] + np.append(values, 1)[first]) / 2)


def logistic_regression(inputs: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """By steps on a bound of the curvature, which cannot overshoot as Newton's can."""
    inverse = np.linalg.inv(inputs.T @ inputs / 4 + _RIDGE * np.eye(inputs.shape[1]))
    weights = np.zeros(inputs.shape[1])
    for _ in range(3000):
        gradient = inputs.T @ (sigmoid(inputs @ weights) - targets) + _RIDGE * weights
        weights = weights - inverse @ gradient
    return weights


def sigmoid(values: np.ndarray) -> np.ndarray:
    return np.asarray((1 + np.tanh(values / 2)) / 2)
