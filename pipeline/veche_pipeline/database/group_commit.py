"""One statement, run for many concurrent callers in one round trip and one transaction."""

import asyncpg

from veche_pipeline.core.retry import retry
from veche_pipeline.core.tenant_batching import TenantBatcher
from veche_pipeline.database.erasing import between_erasures, raising_locked
from veche_pipeline.database.pool import Pool

Arguments = tuple[object, ...]


class GroupCommit:
    """The statement returns one row, is safe to repeat, and its first `key_length` arguments name what it locks.

    An outage is waited out, and a bad row fails alone. If the statement has its tenant as `unless_erasing($1)`, a call
    waits for that tenant's erasure, and no other tenant's call waits with it.
    """

    def __init__(self, pool: Pool, statement: str, *, key_length: int = 2) -> None:
        self._pool = pool
        self._statement = statement
        self._key_length = key_length
        self._batcher = TenantBatcher(lambda calls: raising_locked(self._run(calls)), self._run_apart, _tenant_of)

    async def __call__(self, *arguments: object) -> asyncpg.Record:
        return await self._batcher(arguments)

    async def alone(self, *arguments: object) -> asyncpg.Record:
        """In a transaction of its own."""
        return (await self._run_apart([arguments]))[0]

    async def _run_apart(self, calls: list[Arguments]) -> list[asyncpg.Record]:
        return await between_erasures(self._pool, _tenant_of(calls[0]), lambda: self._run(calls))

    async def _run(self, calls: list[Arguments]) -> list[asyncpg.Record]:
        # Every worker locks rows in the same order, so that two batches do not deadlock.
        order = sorted(range(len(calls)), key=lambda n: calls[n][: self._key_length])
        rows = await retry(lambda: self._pool.fetchmany(self._statement, [calls[n] for n in order]))
        by_call = dict(zip(order, rows, strict=True))
        return [by_call[n] for n in range(len(calls))]


def _tenant_of(call: Arguments) -> str:
    return str(call[0])
