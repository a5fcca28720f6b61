"""The models that read two texts together. Both know English only."""

from collections.abc import Sequence

import numpy as np

from veche_pipeline.models.small.network import Floats, Network

CONTRADICTION, ENTAILMENT, NEUTRAL = range(3)


class Reranker:
    def __init__(self, network: Network) -> None:
        self._network = network

    async def score(self, query: str, passages: Sequence[str]) -> Floats:
        """One logit for each passage, from about -11 (unrelated) to 11 (it answers the query)."""
        return (await self._network([(query, passage) for passage in passages], width=1))[:, 0]


class Nli:
    def __init__(self, network: Network) -> None:
        self._network = network

    async def judge(self, pairs: Sequence[tuple[str, str]]) -> Floats:
        """For each (premise, hypothesis), probabilities in the columns CONTRADICTION, ENTAILMENT and NEUTRAL."""
        odds = np.exp(await self._network(pairs, width=3))
        probabilities: Floats = odds / odds.sum(axis=1, keepdims=True)
        return probabilities
