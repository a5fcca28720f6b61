"""The fitted weights of the ranking. `python -m benchmarks.roles.fit_ranking` writes them."""

import json
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from veche_pipeline.engines.extractive.index import Array

Features = dict[str, Array]
Weights = Mapping[str, Mapping[str, float]]  # By model, then by feature.

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
FITTED: Weights = json.loads(WEIGHTS_FILE.read_bytes())


def weigh(features: Features, weights: Mapping[str, float]) -> Array:
    scores: Array = np.stack(list(features.values()), axis=-1) @ np.array([weights[name] for name in features])
    return scores


def logistic(scores: Array) -> Array:
    chances: Array = 1 / (1 + np.exp(-scores))
    return chances


def softmax(scores: Array) -> Array:
    odds = np.exp(scores - scores.max())
    shares: Array = odds / odds.sum()
    return shares
