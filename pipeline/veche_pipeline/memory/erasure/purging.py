"""What follows an erasure in Postgres: the views drop their copies, and the stores are read again."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

from asyncpg import Record

from veche_pipeline.core.clock import Clock
from veche_pipeline.database.pool import Pool, statements
from veche_pipeline.ledger.erasure import is_any_erasing
from veche_pipeline.memory.index.contract import Index
from veche_pipeline.memory.store.heads import read_store
from veche_pipeline.memory.store.rows import place_of
from veche_pipeline.memory.views import Views
from veche_schemas.errors import Failure, Unavailable
from veche_schemas.v1.memory_command_pb2 import ErasureReceipt

SQL = statements(Path(__file__).with_suffix(".sql"))
# An erasure bears the time at which it began, by its own worker's clock, and shows only when it commits.
_LOOK_BACK = timedelta(minutes=15)


class Purger:
    def __init__(self, pool: Pool, clock: Clock, views: Views) -> None:
        self._pool = pool
        self._clock = clock
        self._views = views
        self._looked_at = clock()
        self._purged: dict[str, int] = {}

    async def catch_up(self) -> None:
        """For erasures by any process. Reading never depends on this: it only stops copies from lingering."""
        now, has_seen_all = self._clock(), not await is_any_erasing(self._pool)
        with _never_giving_up():
            await self._purge(self._looked_at - _LOOK_BACK)
        if has_seen_all:
            self._looked_at = now

    async def check(self, tenant: str, receipt: ErasureReceipt) -> None:
        """Fills in `checked`. Raises Unavailable if anything remains."""
        with _never_giving_up():
            await self._check(tenant, receipt)

    async def _check(self, tenant: str, receipt: ErasureReceipt) -> None:
        erased_at = receipt.erased_at.ToDatetime(UTC)
        await self._purge(erased_at)
        (remains,) = await self._pool.fetch(SQL["remains"], tenant, receipt.revision)
        erased_rows = await self._pool.fetch(SQL["erased_rows"], tenant, erased_at)
        generation = (await read_store(self._pool)).generation
        index = await self._views.index.purge(generation, {})
        indexed = await _still_indexed(index, erased_rows) if index and erased_rows else 0
        if remains["memories"] or remains["tasks"] or indexed:
            raise Unavailable(
                f"The erasure is incomplete: {remains['memories']} memories, {remains['tasks']} tasks "
                f"and {indexed} points of the index remain."
            )
        receipt.checked[:] = ["memories", "tasks", *(["index"] if index else [])]

    async def _purge(self, since: datetime) -> None:
        rows = await self._pool.fetch(SQL["emptied_scopes"], since)
        if fresh := [row for row in rows if row["revision"] > self._purged.get(row["scope"], 0)]:
            scopes = {row["scope"]: row["revision"] for row in fresh}
            with_triples = [row["scope"] for row in fresh if row["standing"]]
            self._views.forget({row["tenant"] for row in fresh}, scopes, with_triples)
            await self._views.index.purge((await read_store(self._pool)).generation, scopes)
        self._purged = {row["scope"]: row["revision"] for row in rows}


@contextmanager
def _never_giving_up() -> Iterator[None]:
    """A selection fails when the index refuses it. An erasure stays owed until the index is mended."""
    try:
        yield
    except Failure as refusal:
        raise Unavailable(f"The erasure is incomplete. {refusal}") from refusal


async def _still_indexed(index: Index, erased_rows: Sequence[Record]) -> int:
    """Points that following the log somehow left behind are first removed by name."""
    places = [place_of(row) for row in erased_rows]
    if not await index.holds(places):
        return 0
    await index.apply(erased_rows[0]["scope"], await index.revision(erased_rows[0]["scope"]), [], places)
    return await index.holds(places)
