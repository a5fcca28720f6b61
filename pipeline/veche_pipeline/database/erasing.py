"""Statements that name their tenant as `unless_erasing($1)`. Each must be run through a function from here."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TypeVar

import asyncpg

from veche_pipeline.core.retry import backoff, retry
from veche_pipeline.core.tenant_batching import Locked
from veche_pipeline.database.pool import Pool

T = TypeVar("T")

_IS_ERASING = "SELECT NOT pg_try_advisory_xact_lock_shared(erasure_lock($1))"


async def raising_locked(statement: Awaitable[T]) -> T:
    """Raises Locked, with no effect, while an erasure is under way."""
    try:
        return await statement
    except asyncpg.RaiseError as error:
        if (fields := error.as_dict()).get("constraint_name") != "unless_erasing":
            raise
        raise Locked(fields["detail"]) from None


async def between_erasures(pool: Pool, tenant: str, statement: Callable[[], Awaitable[T]]) -> T:
    """Polls until an erasure has ended, since waiting for its lock would keep a connection from other tenants."""
    waits = backoff(first_seconds=0.01, longest_seconds=0.5)
    while True:
        with suppress(Locked):
            return await raising_locked(statement())
        while await retry(lambda: pool.fetchval(_IS_ERASING, tenant)):  # noqa: ASYNC110
            await asyncio.sleep(next(waits))
