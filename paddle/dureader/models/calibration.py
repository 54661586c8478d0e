"""Turns a network's scores into the chance that an answer is right, and finds where to decline."""

import numpy as np
from msgspec import Struct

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


def sigmoid(values: np.ndarray) -> np.ndarray:
    return np.asarray((1 + np.tanh(values / 2)) / 2)
