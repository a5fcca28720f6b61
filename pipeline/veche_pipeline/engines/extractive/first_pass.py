"""One pass over the sources: how likely each passage is to be needed, and then each sentence within it."""

import numpy as np

from veche_pipeline.engines.extractive.index import Array, TermIndex
from veche_pipeline.engines.extractive.weights import Features, Weights, logistic, weigh


def first_scores(index: TermIndex, weights: Weights) -> Array:
    """For each sentence, roughly the probability that it is evidence."""
    passages = logistic(weigh(passage_features(index), weights["passage"]))
    return passages[index.passage_of] * logistic(weigh(sentence_features(index), weights["sentence"]))


def passage_features(index: TermIndex) -> Features:
    best = max(index.passage_coverage.max(), 1e-9)
    return {
        "any": np.ones(len(index.passages)),
        "coverage": index.passage_coverage / best,
        "best sentence's coverage": index.best_by_passage(index.titled_coverage) / best,
        "shared phrases": index.best_by_passage(index.shared_phrases),
        "name is in the question": index.asked_for,
        "share of the title in the question": index.title_share,
    }


def sentence_features(index: TermIndex) -> Features:
    """The title's terms do not count here, since they hold for every sentence of the passage."""
    held = index.in_sentence & ~index.in_title[index.passage_of]
    coverage = index.coverage(held)
    alone = (np.add.reduceat(held, index.starts, dtype=np.uint8) == 1)[index.passage_of]
    position = np.arange(len(held)) - index.starts[index.passage_of]
    defines = np.array([passage.positions[0] == 0 and bool(passage.name) for passage in index.passages])
    return {
        "any": np.ones(len(held)),
        "opens its source": (position == 0) * defines[index.passage_of] * 1.0,
        "opens a source whose title is in the question": (position == 0)
        * (defines * index.title_share)[index.passage_of],
        "passage's length": np.log(np.bincount(index.passage_of))[index.passage_of],
        "coverage against the passage's best": coverage / index.best_by_passage(coverage).clip(1e-9)[index.passage_of],
        "coverage that no neighbour has": np.sqrt(index.coverage(held & alone)),
        "previous sentence's coverage": (position > 0) * np.concatenate([[0], coverage[:-1]]),
        "shared phrases": index.shared_phrases,
    }
