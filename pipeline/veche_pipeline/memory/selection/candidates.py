"""The memories that a search brought up, laid out as arrays."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from veche_pipeline.memory.selection.blocks import Block
from veche_pipeline.memory.selection.traits import CLEARANCE, EXPIRES, KIND, POSITION, STATUS
from veche_pipeline.memory.store.masking import clearance_needed
from veche_pipeline.memory.store.records import status_of_text
from veche_pipeline.memory.store.rows import Floats
from veche_pipeline.models.small.word_table import WordTable
from veche_schemas.v1 import memory_pb2
from veche_schemas.v1.memory_pb2 import MEMORY_STATUS_ACTIVE, Memory, Reason

Numbers = NDArray[np.float64]
Mask = NDArray[np.bool_]
Forms = tuple[str, ...]

_BY_STATUS = {
    memory_pb2.MEMORY_STATUS_PENDING: memory_pb2.REASON_PENDING,
    memory_pb2.MEMORY_STATUS_SUPERSEDED: memory_pb2.REASON_SUPERSEDED,
    memory_pb2.MEMORY_STATUS_RETRACTED: memory_pb2.REASON_RETRACTED,
    memory_pb2.MEMORY_STATUS_ARCHIVED: memory_pb2.REASON_ARCHIVED,
}


@dataclass(frozen=True, slots=True)
class Permission:
    """What a reader may see within its scopes."""

    clearance: int
    kinds: Collection[int] | None
    now: float

    def objection(self, memory: Memory, expires: float) -> Reason.ValueType | None:
        if expires <= self.now:
            return memory_pb2.REASON_EXPIRED
        if (status := status_of_text(memory)) != MEMORY_STATUS_ACTIVE:
            return _BY_STATUS[status]
        if clearance_needed(memory) > self.clearance:
            return memory_pb2.REASON_SENSITIVITY
        return None if self.kinds is None or memory.kind in self.kinds else memory_pb2.REASON_KIND

    def allows(self, traits: Numbers) -> Mask:
        allowed: Mask = (traits[STATUS] == MEMORY_STATUS_ACTIVE) & (traits[CLEARANCE] <= self.clearance)
        allowed &= traits[EXPIRES] > self.now
        return allowed if self.kinds is None else allowed & np.isin(traits[KIND], list(self.kinds))


class Candidates:
    """In thread order. Each array has one column for each memory."""

    def __init__(self, blocks: Sequence[Block], terms: Sequence[Forms], permission: Permission) -> None:
        self._blocks = blocks
        self.memories = [memory for block in blocks for memory in block.memories]
        self.traits: Numbers = np.concatenate([block.traits for block in blocks]).T.copy()
        self.vectors: Floats = np.concatenate([block.vectors for block in blocks])
        self.allowed = permission.allows(self.traits)
        numbers: dict[int, int] = {}
        threads = [numbers.setdefault(block.start.thread, len(numbers)) for block in blocks]
        self.threads = np.repeat(threads, [len(block.memories) for block in blocks])
        self.thread_starts = np.searchsorted(self.threads, np.arange(len(numbers)))
        # The distance between two of these is that in their thread, or huge.
        self.places: Numbers = self.threads * 2.0**32 + self.traits[POSITION]
        # One row for each term of the question: its BM25 weight in each memory.
        self.matches = _matches(blocks, terms, len(self.memories))

    def nearest_words(self, stems: Sequence[str], table: WordTable) -> Floats:
        """One row for each stem: its cosine with the nearest word of each memory."""
        rows, counts = zip(*(block.word_rows(table) for block in self._blocks), strict=True)
        starts = np.cumsum([0, *chain.from_iterable(counts)])[:-1]
        return np.maximum.reduceat(table.cosines(table.rows(stems), np.concatenate(rows)), starts, axis=1)

    def named_authors(self, terms: Sequence[Forms]) -> tuple[list[int], list[int]]:
        """The authors that the terms name, in their order, and the positions of those terms."""
        known = {name: author for block in self._blocks for name, author in block.authors.items()}
        named = {at: known[forms[0]] for at, forms in enumerate(terms) if forms[0] in known}
        return list(dict.fromkeys(named.values())), list(named)


def _matches(blocks: Sequence[Block], terms: Sequence[Forms], count: int) -> Numbers:
    rows = {form: at * count for at, forms in enumerate(terms) for form in forms}
    cells, weights, offset = [], [], 0
    for block in blocks:
        for term in filter(block.postings.__contains__, rows):
            for at, weight in block.postings[term]:
                cells.append(rows[term] + offset + at)
                weights.append(weight)
        offset += len(block.memories)
    matches = np.zeros(len(terms) * count)
    np.maximum.at(matches, np.array(cells, int), weights)
    return matches.reshape(len(terms), count)
