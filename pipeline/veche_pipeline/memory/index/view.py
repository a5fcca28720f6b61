"""Keeps the index up to date with the log, one scope at a time and only when that scope is wanted."""

import asyncio
from collections.abc import Mapping, Sequence
from importlib import import_module
from pathlib import Path
from uuid import UUID
from weakref import WeakValueDictionary

from asyncpg import Record

from veche_pipeline.database.pool import Connection, Pool, statements
from veche_pipeline.memory.index.contract import BEYOND, Index, Point, salt_of, term_number, term_weights
from veche_pipeline.memory.settings import MemorySettings
from veche_pipeline.memory.store.masking import clearance_needed
from veche_pipeline.memory.store.records import expiry, status_of_text
from veche_pipeline.memory.store.rows import place_of, unpack
from veche_schemas.v1.memory_pb2 import MEMORY_STATUS_ACTIVE, Memory

SQL = statements(Path(__file__).with_suffix(".sql"))
_PAGE = 500
_REPLICA_PAGE = 100  # A replica takes a page in on the event loop.


class IndexView:
    def __init__(self, pool: Pool, settings: MemorySettings, *, data: Path, dimensions: int) -> None:
        self._pool = pool
        self._settings = settings
        self._data = data
        self._dimensions = dimensions
        self._open: tuple[UUID, Index] | None = None
        self._following: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    def warm(self) -> None:
        """Loads the server's client now, since that would stop the event loop for a second at the first question."""
        if self._settings.qdrant:
            import_module("veche_pipeline.memory.index.server")

    async def caught_up(self, generation: UUID, scopes: Mapping[str, int]) -> Index:
        """The index, holding each scope up to at least the given revision."""
        index = await self._index(generation)
        for scope, revision in scopes.items():
            if await index.revision(scope) < revision:
                async with self._following.setdefault(scope, asyncio.Lock()):
                    while await self._follow(index, scope, revision):
                        pass
        return index

    async def purge(self, generation: UUID, scopes: Mapping[str, int]) -> Index | None:
        """Like `caught_up`, but it loads no scope that the index does not hold yet. None if there is no index."""
        if not self._open and not self._settings.qdrant:
            return None
        index = await self._index(generation)
        held = {scope: revision for scope, revision in scopes.items() if await index.revision(scope)}
        return await self.caught_up(generation, held)

    async def drop(self, generation: UUID) -> None:
        await (await self._index(generation)).drop()
        await self.close()

    async def close(self) -> None:
        opened, self._open = self._open, None
        if opened:
            await opened[1].close()

    async def _index(self, generation: UUID) -> Index:
        if self._open and self._open[0] != generation:
            await self.close()
        self._open = self._open or (generation, self._connect(generation))
        return self._open[1]

    def _connect(self, generation: UUID) -> Index:
        # Imported late: a process needs one of the two at most, and the server's client takes a second to load.
        if not self._settings.qdrant:
            from veche_pipeline.memory.index.edge import EdgeIndex

            return EdgeIndex(self._data / "replicas", self._dimensions)
        from veche_pipeline.memory.index.server import ServerIndex, connect

        return ServerIndex(connect(self._settings), f"veche_{generation.hex}", self._dimensions)

    async def _follow(self, index: Index, scope: str, revision: int) -> bool:
        if not index.shared:
            return await _follow_page(self._pool, index, scope, revision)
        # Processes take turns, or a slow one could write back a point that a faster one has just erased.
        async with self._pool.acquire() as connection, connection.transaction():
            await connection.execute(SQL["take_turn"], scope)
            return await _follow_page(connection, index, scope, revision)


async def _follow_page(database: Pool | Connection, index: Index, scope: str, revision: int) -> bool:
    """Whether there may be more."""
    reached = await index.revision(scope)
    if reached >= revision:
        return False
    page = _PAGE if index.shared else _REPLICA_PAGE
    rows = await database.fetch(SQL["since"], scope, reached, page)
    is_full, last = len(rows) == page, rows[-1]["revision"] if rows else 0
    latest = {place_of(row): row for row in rows}
    removed = [place for place, row in latest.items() if not row["body"]]
    points = _points(scope, [row for row in latest.values() if row["body"]])
    # The changes after the last one here were all to memories without a vector.
    await index.apply(scope, last if is_full else max(last, revision), points, removed)
    return is_full


def _points(scope: str, rows: Sequence[Record]) -> list[Point]:
    vectors = unpack([row["vector"] for row in rows]) if rows else ()
    points = []
    for row, vector in zip(rows, vectors, strict=True):
        memory = Memory.FromString(row["body"])
        salt = salt_of(memory.tenant)
        lexical = {term_number(term, salt): weight for term, weight in term_weights(searchable_text(memory)).items()}
        gate = clearance_needed(memory) if status_of_text(memory) == MEMORY_STATUS_ACTIVE else BEYOND
        times = min(expiry(memory), BEYOND), memory.standing.last_observed_at.seconds
        points.append(Point(place_of(row), vector, lexical, scope, gate, memory.kind, *times))
    return points


def searchable_text(memory: Memory) -> str:
    return " ".join([memory.text, memory.key, *memory.tags])
