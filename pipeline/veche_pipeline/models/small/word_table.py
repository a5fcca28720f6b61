"""How near two English words are in meaning, from a table, so that ranking memories runs no model for it.

The table holds what the English embedder makes of each word that it knows, on its own.
"""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from veche_pipeline.models.small.catalog import ENGLISH
from veche_pipeline.models.small.downloads import made_once, prepared
from veche_pipeline.models.small.network import Floats, LoadedModel
from veche_pipeline.text import terms

Rows = NDArray[np.intp]

_VERSION = 1  # Raise it when `_build` or the stemmer changes.
_DIMENSIONS = 128
_FILE = "words.npz"


class WordTable:
    """It has a row for each stem. Row 0 stands for any that it lacks, and is near to nothing."""

    def __init__(self, stems: Sequence[str], vectors: Floats) -> None:
        self._rows = {stem: row for row, stem in enumerate(stems, 1)}
        self._vectors = np.pad(vectors.astype(np.float32), ((1, 0), (0, 0)))

    def rows(self, stems: Iterable[str]) -> Rows:
        return np.array([self._rows.get(stem, 0) for stem in stems], np.intp)

    def cosines(self, few: Rows, many: Rows) -> Floats:
        """A row for each of `few`, and a column for each of `many`."""
        places = np.zeros(len(self._vectors), np.intp)
        places[many] = 1
        distinct = np.flatnonzero(places)
        places[distinct] = np.arange(len(distinct))
        return (self._vectors[few] @ self._vectors[distinct].T).take(places[many], axis=1)


def load_word_table(cache: Path) -> WordTable:
    """Makes it first, if the cache lacks it. Raises CannotStart."""
    model = prepared(ENGLISH, cache)
    folder = made_once(model.with_name(f"{model.name}-words-{_VERSION}"), lambda into: _build(model, into))
    with np.load(folder / _FILE) as stored:
        return WordTable(stored["stems"].tolist(), stored["vectors"])


def _build(model: Path, folder: Path) -> None:
    embedder = LoadedModel(model, ENGLISH.most_tokens)
    tokens = json.loads((model / "tokenizer.json").read_bytes())["model"]["vocab"]
    # The vocabulary runs from common words to rare ones, and a stem takes the meaning of its commonest.
    commonest: dict[str, str] = {}
    for word in sorted(tokens, key=tokens.get):
        if word.isascii() and word.isalpha() and len(word) > 2 and (stems := terms(word)):
            commonest.setdefault(stems[0], word)
    vectors = np.array([embedder.infer(embedder.encode(word)) for word in commonest.values()])
    vectors -= vectors.mean(axis=0)
    _, axes = np.linalg.eigh(vectors.T @ vectors)
    vectors = vectors @ axes[:, -_DIMENSIONS:]
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    np.savez(folder / _FILE, stems=[*commonest], vectors=vectors.astype(np.float16))
