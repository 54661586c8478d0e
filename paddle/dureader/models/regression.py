"""Fits the few weights of a confidence."""

from collections.abc import Callable

import numpy as np

_RIDGE = 1.0  # keeps the weights finite where a few questions separate perfectly
_STEPS, _RATE = 600, 0.3


def descend(
    inputs: np.ndarray,
    slope: Callable[[np.ndarray], np.ndarray],
    usual: np.ndarray,
    signs: np.ndarray,
) -> np.ndarray:
    """Adam, from the `usual` weights and drawn back to them. `slope` is the loss's, by each score.

    A weight never takes the other sign than its own, unless that is 0.
    """
    weights, mean, square = usual, np.zeros(len(usual)), np.zeros(len(usual))
    for step in range(1, _STEPS + 1):
        gradient = inputs.T @ slope(inputs @ weights) + _RIDGE * (weights - usual)
        mean, square = 0.9 * mean + 0.1 * gradient, 0.99 * square + 0.01 * gradient**2
        spread = np.sqrt(square / (1 - 0.99**step)) + 1e-8
        weights = weights - _RATE * (1 - step / _STEPS) * mean / spread
        weights = np.where(weights * signs < 0, 0, weights)
    return weights
