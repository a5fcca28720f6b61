"""Keeps the index level with the ledger and the memory log. Any number of processes may do so at once."""

import asyncio
import json
import time
from collections.abc import Sequence

from veche_pipeline.access.search.clearances import Clearances
from veche_pipeline.access.search.entries import Entry, memory_entry, task_entry
from veche_pipeline.access.search.sql import SQL
from veche_pipeline.access.search.stored_tasks import in_runs, stored_tasks
from veche_pipeline.access.search.terms import Kind
from veche_pipeline.database.pool import Connection, Pool
from veche_schemas.v1.memory_pb2 import Memory

_KINDS: tuple[Kind, ...] = ("task", "memory")
_BATCH = 250
_TURN_SECONDS = 1.0
_LOCK_PAUSE_SECONDS = 0.02


class SearchIndex:
    def __init__(self, pool: Pool, *, patience_seconds: float = 0.25) -> None:
        self.pool, self.clearances = pool, Clearances()
        self._patience_seconds = patience_seconds

    async def run(self) -> None:
        """Returns when nothing is left to index. Tenants take turns."""
        is_behind = True
        while is_behind:
            tenants = [row["tenant"] for row in await self.pool.fetch(SQL["tenants_behind"])]
            level = [await self._catch_up(tenant, kind, _TURN_SECONDS) for tenant in tenants for kind in _KINDS]
            is_behind = not all(level)

    async def catch_up(self, tenant: str, kind: Kind) -> bool:
        """Before a search, so that it finds what was just written. False if there is more than a moment's work."""
        return await self._catch_up(tenant, kind, self._patience_seconds)

    async def _catch_up(self, tenant: str, kind: Kind, seconds: float) -> bool:
        until = time.monotonic() + seconds
        index_batch = self._index_tasks if kind == "task" else self._index_memories
        while await self.pool.fetchval(SQL[f"{kind}_backlog"], tenant):
            if time.monotonic() >= until:
                return False
            # Waiting for the lock in PostgreSQL would hold a connection for as long as an erasure takes.
            async with self.pool.acquire() as connection, connection.transaction():
                is_locked = await connection.fetchval(SQL["try_lock"], tenant)
                if is_locked and await index_batch(connection, tenant):
                    return True
            if not is_locked:
                await asyncio.sleep(_LOCK_PAUSE_SECONDS)
        return True

    async def _index_tasks(self, connection: Connection, tenant: str) -> bool:
        """Whether it was the last batch. A task that changes after it is read here is queued again."""
        queued = await connection.fetch(SQL["queued_tasks"], tenant, _BATCH)
        batch = next(in_runs(queued), [])
        tasks = [task async for task in stored_tasks(connection, self.clearances, tenant, batch)]
        entries = await asyncio.to_thread(lambda: [task_entry(tenant, task) for task in tasks])
        await _store(connection, tenant, "task", entries)
        await connection.execute(SQL["dequeue"], [row["place"] for row in batch])
        return len(batch) == len(queued) < _BATCH

    async def _index_memories(self, connection: Connection, tenant: str) -> bool:
        """Whether it was the last batch. The head counts too, since an erasure leaves a revision with no change."""
        head = await connection.fetchval(SQL["memory_head"], tenant)
        changed = await connection.fetch(SQL["changed_memories"], tenant, _BATCH)
        bodies = [row["body"] for row in changed if row["body"]]
        entries = await asyncio.to_thread(lambda: [memory_entry(tenant, Memory.FromString(body)) for body in bodies])
        await _store(connection, tenant, "memory", entries)
        reached, is_last = changed[-1]["revision"] if changed else 0, len(changed) < _BATCH
        await connection.execute(SQL["advance"], tenant, max(head, reached) if is_last else reached)
        return is_last


async def _store(connection: Connection, tenant: str, kind: Kind, entries: Sequence[Entry]) -> None:
    if entries:
        *columns, rules = zip(*entries, strict=True)
        await connection.execute(SQL["store"], tenant, kind, *columns, [*map(json.dumps, rules)])
