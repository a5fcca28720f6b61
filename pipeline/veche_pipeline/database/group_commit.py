"""One statement, run for many concurrent callers in one round trip and one transaction."""

import asyncio
from contextlib import suppress

import asyncpg

from veche_pipeline.core.retry import backoff, retry
from veche_pipeline.core.tenant_batching import Locked, TenantBatcher
from veche_pipeline.database.pool import Pool

Arguments = tuple[object, ...]

_IS_ERASING = "SELECT NOT pg_try_advisory_xact_lock_shared(erasure_lock($1))"


class GroupCommit:
    """The statement returns one row, is safe to repeat, and its first `key_length` arguments name what it locks.

    An outage is waited out, and a bad row fails alone. A statement that must wait for its tenant's erasure has the
    tenant as `unless_erasing($1)`, and then no other tenant's call waits with it.
    """

    def __init__(self, pool: Pool, statement: str, *, key_length: int = 2) -> None:
        self._pool = pool
        self._statement = statement
        self._key_length = key_length
        self._batcher = TenantBatcher(self._run, self._run_after_erasure, lambda call: str(call[0]))

    async def __call__(self, *arguments: object) -> asyncpg.Record:
        return await self._batcher(arguments)

    async def alone(self, *arguments: object) -> asyncpg.Record:
        """In a transaction of its own."""
        with suppress(Locked):
            return (await self._run([arguments]))[0]
        return (await self._run_after_erasure([arguments]))[0]

    async def _run(self, calls: list[Arguments]) -> list[asyncpg.Record]:
        # Every worker locks rows in the same order, so that two batches do not deadlock.
        order = sorted(range(len(calls)), key=lambda n: calls[n][: self._key_length])
        try:
            rows = await retry(lambda: self._pool.fetchmany(self._statement, [calls[n] for n in order]))
        except asyncpg.RaiseError as error:
            if (fields := error.as_dict()).get("constraint_name") != "unless_erasing":
                raise
            raise Locked(fields["detail"]) from None
        by_call = dict(zip(order, rows, strict=True))
        return [by_call[n] for n in range(len(calls))]

    async def _run_after_erasure(self, calls: list[Arguments]) -> list[asyncpg.Record]:
        """For one tenant's calls. It polls, since waiting for the lock would keep a connection from the others."""
        waits = backoff(first_seconds=0.01, longest_seconds=0.5)
        while True:
            if not await retry(lambda: self._pool.fetchval(_IS_ERASING, calls[0][0])):
                with suppress(Locked):
                    return await self._run(calls)
            await asyncio.sleep(next(waits))
