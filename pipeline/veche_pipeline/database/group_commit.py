"""One statement, run for many concurrent callers in one round trip and one transaction."""

import asyncpg

from veche_pipeline.core.batching import Batcher
from veche_pipeline.core.retry import retry
from veche_pipeline.database.pool import Pool


class GroupCommit:
    """The statement returns one row, is safe to repeat, and its first `key_length` arguments name what it locks.

    An outage is waited out, and a bad row fails alone.
    """

    def __init__(self, pool: Pool, statement: str, *, key_length: int = 2) -> None:
        self._pool = pool
        self._statement = statement
        self._key_length = key_length
        self._batcher = Batcher(self._run)

    async def __call__(self, *arguments: object) -> asyncpg.Record:
        return await self._batcher(arguments)

    async def _run(self, calls: list[tuple[object, ...]]) -> list[asyncpg.Record]:
        # Every worker locks rows in the same order, so that two batches do not deadlock.
        order = sorted(range(len(calls)), key=lambda n: calls[n][: self._key_length])
        rows = await retry(lambda: self._pool.fetchmany(self._statement, [calls[n] for n in order]))
        by_call = dict(zip(order, rows, strict=True))
        return [by_call[n] for n in range(len(calls))]
