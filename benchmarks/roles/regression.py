"""Two small linear models, fitted by Newton's method with a ridge penalty."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from veche_pipeline.engines.extractive.index import Array
from veche_pipeline.engines.extractive.weights import logistic, softmax

FOLDS = 5
_PENALTY = 0.5
_ITERATIONS = 20


def fit_logistic(rows: Array, labels: NDArray[Any]) -> Array:
    weights = np.zeros(rows.shape[1])
    for _ in range(_ITERATIONS):
        chance = logistic(rows @ weights)
        weights += _step(weights, rows.T @ (labels - chance), (rows.T * (chance * (1 - chance))) @ rows)
    return weights


def fit_choice(groups: Sequence[tuple[Array, NDArray[Any]]]) -> Array:
    """Each group has a row for each option, and says which are right."""
    weights = np.zeros(groups[0][0].shape[1])
    for _ in range(_ITERATIONS):
        slope, curvature = np.zeros(len(weights)), np.zeros((len(weights), len(weights)))
        for rows, right in groups:
            if right.any():
                chance = softmax(rows @ weights)
                mean = chance @ rows
                slope += rows[right].mean(axis=0) - mean
                curvature += (rows.T * chance) @ rows - np.outer(mean, mean)
        weights += _step(weights, slope, curvature)
    return weights


def _step(weights: Array, slope: Array, curvature: Array) -> Array:
    step = np.linalg.solve(curvature + _PENALTY * np.eye(len(weights)), slope - _PENALTY * weights)
    return np.asarray(step / max(1, np.linalg.norm(step) / 2), np.float64)
