"""The hot memories: runs of neighbours in a thread, held in the form that ranking reads.

A block is served only if it was checked at the reader's revision or later, so it is never stale.
"""

import itertools
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np
from asyncpg import Record
from cachetools import LRUCache

from veche_pipeline.core import metrics
from veche_pipeline.database.pool import Pool, statements
from veche_pipeline.memory.index.contract import word_weights
from veche_pipeline.memory.index.view import searchable_text
from veche_pipeline.memory.selection.traits import WIDTH, author_number, traits_of
from veche_pipeline.memory.store.rows import Place, memory_as_of, place_of, unpack
from veche_pipeline.models.small.word_table import Rows, WordTable
from veche_pipeline.text import terms
from veche_schemas.v1.memory_pb2 import Memory

SQL = statements(Path(__file__).with_suffix(".sql"))
SIZE = 32
# How far to each side of a hit its neighbours count.
REACH = 2

_HITS, _MISSES = metrics.CACHE.labels("memories", "hit"), metrics.CACHE.labels("memories", "miss")


class Block:
    __slots__ = (
        "_word_rows",
        "authors",
        "checked",
        "memories",
        "postings",
        "scope",
        "start",
        "traits",
        "vectors",
        "weight",
    )

    def __init__(self, start: Place, scope: str, held: Sequence[tuple[Memory, Record]]) -> None:
        self.start = start
        self.scope = scope
        self.checked = 0
        self.memories = [memory for memory, _ in held]
        self.vectors = unpack([row["vector"] for _, row in held]) if held else np.empty((0, 0), np.float32)
        weights = [word_weights(searchable_text(memory)) for memory in self.memories]
        self.traits = np.array(
            [traits_of(memory, row["position"], len(found)) for (memory, row), found in zip(held, weights, strict=True)]
        ).reshape(-1, WIDTH)
        self.postings: dict[str, list[tuple[int, float]]] = {}
        for at, found in enumerate(weights):
            for term, weight in found.items():
                self.postings.setdefault(term, []).append((at, weight))
        # By the first term of their name.
        self.authors = {
            name: author_number(author)
            for author in sorted({m.author for m in self.memories})
            for name in terms(author)[:1]
        }
        # In memories of an ordinary length.
        self.weight = 1 + sum(1 + len(memory.text) // 400 for memory in self.memories)
        self._word_rows: tuple[Rows, list[int]] | None = None

    def word_rows(self, table: WordTable) -> tuple[Rows, list[int]]:
        """The table's rows for the words of each memory in turn, and how many each has. None has fewer than one."""
        if self._word_rows is None:
            stems: list[list[str]] = [[""] for _ in self.memories]
            for term, holders in self.postings.items():
                for at, _ in holders:
                    stems[at].append(term)
            self._word_rows = table.rows(itertools.chain.from_iterable(stems)), [*map(len, stems)]
        return self._word_rows


class HotMemories:
    def __init__(self, pool: Pool, size: int) -> None:
        self._pool = pool
        self._blocks: LRUCache[Place, Block] = LRUCache(size, getsizeof=lambda block: min(block.weight, size))

    async def around(self, places: Iterable[Place], scopes: Mapping[str, int]) -> list[Block]:
        """The blocks that hold these places and their neighbours, in thread order, as of the scopes' revisions."""
        blocks = {start: self._blocks.get(start) for start in _starts(places)}
        stale = {
            start: block.checked if block else 0
            for start, block in blocks.items()
            if not block or block.checked < scopes.get(block.scope, 0)
        }
        _HITS.inc(len(blocks) - len(stale))
        if stale:
            _MISSES.inc(len(stale))
            changed = await self._fetch(stale, list(scopes), None)
            for start in stale:
                if block := changed.get(start) or blocks[start]:
                    block.checked = max(block.checked, scopes.get(block.scope, 0))
                    self._blocks[start] = blocks[start] = block
        return [block for block in blocks.values() if block and block.memories and block.scope in scopes]

    async def around_as_of(self, places: Iterable[Place], scopes: Sequence[str], revision: int) -> list[Block]:
        blocks = await self._fetch(dict.fromkeys(_starts(places), 0), scopes, revision)
        return [block for block in blocks.values() if block.memories]

    async def changed_since(self, scopes: Sequence[str], revision: int) -> dict[Place, Memory | None]:
        """How each memory that changed after the revision stood at it."""
        return {
            place_of(row): memory_as_of(row) for row in await self._pool.fetch(SQL["changed_since"], scopes, revision)
        }

    def forget(self, scopes: Collection[str]) -> None:
        for start in [start for start, block in self._blocks.items() if block.scope in scopes]:
            del self._blocks[start]

    async def _fetch(
        self, checked: Mapping[Place, int], scopes: Sequence[str], revision: int | None
    ) -> dict[Place, Block]:
        starts = list(checked)
        threads, positions = [start.thread for start in starts], [start.position for start in starts]
        rows = await self._pool.fetch(SQL["blocks"], threads, positions, checked.values(), SIZE, scopes, revision)
        blocks = {}
        for at, run in itertools.groupby(rows, key=lambda row: row["at"]):
            found = list(run)
            stored = (row for row in found if row["vector"])
            read = ((Memory.FromString(row["body"]) if revision is None else memory_as_of(row), row) for row in stored)
            held = [(memory, row) for memory, row in read if memory]
            blocks[starts[at - 1]] = Block(starts[at - 1], found[0]["scope"], held)
        return blocks


def _starts(places: Iterable[Place]) -> list[Place]:
    reached = set()
    for place in places:
        if position := place.position:
            reached |= {Place(place.thread, max(position + side, 0) // SIZE * SIZE) for side in (-REACH, REACH)}
        else:  # Most are: a memory without a thread is the first of its own.
            reached.add(place)
    return sorted(reached)
