"""Finds memories by meaning where the stored vectors cannot, because the English embedder made them.

The multilingual model reads a bounded number of memories for each question. What it finds in one round steers the
next round's search of the stored vectors, so it need not read a large scope whole, and nothing more is stored.
"""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache

from veche_pipeline.memory.index.contract import Search
from veche_pipeline.memory.selection.blocks import Block
from veche_pipeline.memory.selection.candidates import Candidates, Permission
from veche_pipeline.memory.selection.question import Question
from veche_pipeline.memory.selection.traits import ENGLISH, POSITION
from veche_pipeline.memory.store.rows import Floats, Place
from veche_pipeline.memory.store.scopes import digest
from veche_pipeline.models.small.embedders import Embedder
from veche_pipeline.text.word_forms import forms_among
from veche_schemas.v1.memory_pb2 import Memory

# The hits of a search, best first, and the blocks that hold them.
Find = Callable[[Search], Awaitable[tuple[list[Place], list[Block]]]]

_ROUNDS, _READ_EACH_ROUND = 5, 64
_VECTORS = 8192
_CONVINCING_SHARE, _CONVINCING_COSINE = 0.75, 0.6
_LEAST_COSINE, _SHARE_OF_THE_BEST = 0.35, 0.9
_ENGLISH_RIVALS = 8
_RIDGE = 1.0


class _Read(NamedTuple):
    memory: Memory
    stored: Floats
    cosine: float


def with_word_forms(question: Question, blocks: Sequence[Block]) -> Question:
    """With the forms that its words have in these memories. The stemmer has already seen to English."""
    if question.english:
        return question
    vocabulary = {term for block in blocks for term in block.postings}
    forms = forms_among([first for first, *_ in question.terms], vocabulary)
    return replace(question, terms=[tuple(found) for found in forms.values()])


def needs_multilingual(question: Question, candidates: Candidates) -> bool:
    """Whether another language is involved, and no memory has plainly been found without that model."""
    is_english = candidates.traits[ENGLISH] > 0
    if not question.embedder_knows_only_english or (question.english and is_english[candidates.allowed].all()):
        return False
    found = (candidates.matches > 0).sum(axis=0) >= max(_CONVINCING_SHARE * len(question.terms), 1)
    if question.english:
        found |= is_english & (candidates.vectors @ question.vector >= _CONVINCING_COSINE)
    return not (found & candidates.allowed).any()


class MultilingualSearch:
    def __init__(self) -> None:
        self._vectors: LRUCache[bytes, Floats] = LRUCache(_VECTORS)

    def forget(self) -> None:
        self._vectors.clear()

    async def cosines(
        self, question: Question, tenant: str, search: Search, find: Find, permission: Permission, model: Embedder
    ) -> tuple[list[Place], dict[str, float]]:
        """The memories that are near the question in meaning: their places, and by id their cosines."""
        (asked,) = await self._embed(tenant, [question.text], model)
        read: dict[Place, _Read] = {}
        for number in range(1, _ROUNDS + 1):
            search = replace(search, trust_dense=True, period=None, limit=number * _READ_EACH_ROUND)
            places, blocks = await find(search)
            # For an English question, only the best English hits are read, as the standard that others must meet.
            held = _readable(blocks, permission, english=set(places[:_ENGLISH_RIVALS] if question.english else places))
            if not (unread := [place for place in places if place in held and place not in read][:_READ_EACH_ROUND]):
                break
            vectors = await self._embed(tenant, [held[place][0].text for place in unread], model)
            read |= {place: _Read(*held[place], float(v @ asked)) for place, v in zip(unread, vectors, strict=True)}
            search = replace(search, dense=_stored_question(list(read.values())))
        least = max([_LEAST_COSINE, *(_SHARE_OF_THE_BEST * each.cosine for each in read.values())])
        near = sorted((at for at in read if read[at].cosine >= least), key=lambda at: -read[at].cosine)
        near = near[:_READ_EACH_ROUND]
        return near, {read[place].memory.id: read[place].cosine for place in near}

    async def _embed(self, tenant: str, texts: list[str], model: Embedder) -> list[Floats]:
        # Keyed by tenant too, or the time of an answer would tell what others have asked or stored.
        keys = [digest(tenant, text) for text in texts]
        known = {key: vector for key in keys if (vector := self._vectors.get(key)) is not None}
        missing = {key: text for key, text in zip(keys, texts, strict=True) if key not in known}
        for key, vector in zip(missing, await model.embed(list(missing.values())), strict=True):
            known[key] = self._vectors[key] = vector.copy()
        return [known[key] for key in keys]


def _readable(
    blocks: Sequence[Block], permission: Permission, *, english: set[Place]
) -> dict[Place, tuple[Memory, Floats]]:
    return {
        place: (block.memories[at], block.vectors[at])
        for block in blocks
        for at in np.flatnonzero(permission.allows(block.traits.T)).tolist()
        if (place := Place(block.start.thread, int(block.traits[at, POSITION]))) in english
        or not block.traits[at, ENGLISH]
    }


def _stored_question(read: Sequence[_Read]) -> Floats:
    """The vector that ranks the stored vectors most as the multilingual model ranked their texts: a ridge fit."""
    stored, cosines = np.array([each.stored for each in read]), np.array([each.cosine for each in read])
    weights = np.linalg.solve(stored @ stored.T + _RIDGE * np.eye(len(read)), cosines - cosines.mean())
    return np.asarray(weights @ stored, np.float32)
