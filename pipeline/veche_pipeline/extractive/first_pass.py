"""One pass over the sources: how likely each sentence is to be evidence, from its words and its passage's."""

from itertools import pairwise

import numpy as np

from veche_pipeline.extractive.index import Array, Index


def sentence_features(index: Index) -> dict[str, Array]:
    """One value for each sentence. Coverage is the weighted share of the question's terms that a text holds."""
    own = index.in_sentence @ index.weights
    titled = (index.in_sentence | index.in_title[index.passage_of]) @ index.weights
    passage = (index.in_passage @ index.weights)[index.passage_of]
    opens = np.diff(index.passage_of, prepend=-1) > 0
    phrases = frozenset(pairwise(index.asked))
    shared = [len(phrases.intersection(pairwise(found))) for found in index.sentence_terms]
    return {
        "coverage": own,
        "coverage with the title": titled,
        "coverage against the best": titled / titled.max(),
        "passage's coverage against the best": passage / passage.max(),
        "previous sentence's coverage": np.where(opens, 0, np.roll(own, 1)),
        "shared phrases": np.array(shared) / max(len(phrases), 1),
    }
