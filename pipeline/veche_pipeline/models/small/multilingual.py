"""The model that compares texts in some fifty languages, each with any other."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from veche_pipeline.models.small.catalog import MULTILINGUAL
from veche_pipeline.models.small.embedders import LocalEmbedder
from veche_pipeline.models.small.network import Floats, LoadedModel, Network

_TURN = 8
# Every token carries much of its sentence's meaning. With this share of that taken away, its own stands out.
_CENTRING = 0.7


class Multilingual(LocalEmbedder):
    def __init__(self, network: Network) -> None:
        super().__init__(MULTILINGUAL.repository, network)

    async def compare(self, question: str, texts: Sequence[str]) -> tuple[Floats, Floats]:
        """For each text, its cosine with the question, and how well each of the question's words is met in it.

        The first tells whether the two are on one topic. The second tells the sentences of one topic apart.
        """
        asked = await self._network.run(partial(_rows, question))
        scores: list[tuple[float, float]] = []
        for start in range(0, len(texts), _TURN):
            scores += await self._network.run(partial(_compare, asked, texts[start : start + _TURN]))
        cosines, alignments = np.array(scores, np.float32).reshape(-1, 2).T
        return cosines, alignments


def _rows(text: str, model: LoadedModel) -> Floats:
    return model.rows(model.encode(text))


def _compare(asked: Floats, texts: Sequence[str], model: LoadedModel) -> list[tuple[float, float]]:
    ours, weights = _own_meanings(asked), np.linalg.norm(_tokens(asked), axis=1)
    return [
        (float(rows[0] @ asked[0]), float((ours @ _own_meanings(rows).T).max(axis=1) @ weights / weights.sum()))
        for rows in (_rows(text, model) for text in texts)
    ]


def _tokens(rows: Floats) -> Floats:
    """Without the embedding, and without the marks that open and close a text unless it has nothing else."""
    return rows[2:-1] if len(rows) > 3 else rows[1:]


def _own_meanings(rows: Floats) -> Floats:
    centred = _tokens(rows) - _CENTRING * _tokens(rows).mean(axis=0)
    meanings: Floats = centred / np.linalg.norm(centred, axis=1, keepdims=True)
    return meanings
