"""Removes memories for good: from Postgres in one transaction, then from the views, and then looks again."""

from collections.abc import Collection, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path

from asyncpg import Record

from veche_pipeline.clock import Clock
from veche_pipeline.database.pool import Pool, statements
from veche_pipeline.ledger.erasure import erase_tasks
from veche_pipeline.memory.admission import check_name
from veche_pipeline.memory.clashes import Clashes
from veche_pipeline.memory.heads import read_store
from veche_pipeline.memory.index.contract import Index
from veche_pipeline.memory.index.view import IndexView
from veche_pipeline.memory.log import Edit, Entry
from veche_pipeline.memory.rows import place_of
from veche_pipeline.memory.selection.selector import Selector
from veche_pipeline.memory.standing import StandingView
from veche_schemas.errors import Invalid, Unavailable
from veche_schemas.v1.memory_command_pb2 import Erase, ErasureReceipt
from veche_schemas.v1.memory_pb2 import MEMORY_STATUS_ERASED, Change

SQL = statements(Path(__file__).with_suffix(".sql"))
# An erasure bears the time at which it began, by its own worker's clock, and shows only when it commits.
_LOOK_BACK = timedelta(minutes=15)


async def erase(edit: Edit, tenant: str, target: Erase, *, actor: str, requested_at: datetime) -> ErasureReceipt:
    """Erases in Postgres, and leaves the tombstone. The receipt is not yet checked."""
    if target.memory_id:
        check_name(target.memory_id, "erase.memory_id")
        ids, tasks = await _reach_from_memory(edit, tenant, target.memory_id)
    elif target.user or target.whole_tenant:
        check_name(target.user, "erase.user")
        ids, tasks = await _reach_from_owner(edit, tenant, target.user or None)
    else:
        raise Invalid("must name a memory, a user or the whole tenant", field="erase")
    await remove(edit, tenant, sorted(ids), reason="It was erased.", actor=actor)
    edit.revisions[tenant] = revision = edit.revisions[tenant] + 1
    await edit.connection.execute(
        SQL["bury"], tenant, revision, target.whole_tenant, target.user or None, ids, edit.now, requested_at
    )
    receipt = ErasureReceipt(memories=len(ids), tasks=len(tasks), revision=revision)
    receipt.erased_at.FromDatetime(edit.now)
    return receipt


async def remove(edit: Edit, tenant: str, ids: Sequence[str], *, reason: str, actor: str) -> None:
    """Deletes the memories with their history, and logs that they are gone."""
    changes = [Change(id=id_, status=MEMORY_STATUS_ERASED, reason=reason, actor=actor) for id_ in ids]
    for change in changes:
        edit.log(tenant, change)
    await edit.connection.execute(SQL["remove"], tenant, ids, [change.revision for change in changes], edit.now)
    await edit.save()


async def _reach_from_owner(edit: Edit, tenant: str, user: str | None) -> tuple[set[str], set[str]]:
    """The memories and the tasks of a user, or of everyone. The tasks are erased on the way."""
    # What derives from a user's memory has that user's scope, and only that user's tasks can read it.
    rows = await edit.connection.fetch(SQL["of_owner"], tenant, user)
    tasks = await erase_tasks(edit.connection, tenant, whole_tenant=user is None, user=user, memory_ids=[])
    return {row["id"] for row in rows}, set(tasks)


async def _reach_from_memory(edit: Edit, tenant: str, id_: str) -> tuple[set[str], set[str]]:
    """The memories and the tasks that its text may have reached. The tasks are erased on the way."""
    ids: set[str] = set()
    tasks: set[str] = set()
    fresh = await _with_earlier_versions(edit, tenant, id_)
    deleted = {version for version in fresh if not await edit.find(tenant, version)}
    while fresh:
        ids |= fresh
        readers = await erase_tasks(edit.connection, tenant, whole_tenant=False, user=None, memory_ids=list(fresh))
        authors = await edit.connection.fetch(SQL["erase_authors"], tenant, fresh)
        tasks |= {*readers, *(row["id"] for row in authors)}
        fresh = {row["id"] for row in await edit.connection.fetch(SQL["relatives"], tenant, fresh, tasks)} - ids
    return ids - deleted, tasks


async def _with_earlier_versions(edit: Edit, tenant: str, id_: str) -> set[str]:
    """Retention may have deleted the oldest of them, and left the tasks that read it."""
    ids = {id_}
    entry: Entry | None = await edit.require(tenant, id_)
    while entry and (earlier := entry.memory.standing.version_of) and earlier not in ids:
        ids.add(earlier)
        entry = await edit.find(tenant, earlier)
    return ids


async def _still_indexed(index: Index, husks: Sequence[Record]) -> int:
    """Points that following the log somehow left behind are first removed by name."""
    places = [place_of(husk) for husk in husks]
    if not await index.holds(places):
        return 0
    await index.apply(husks[0]["scope"], await index.revision(husks[0]["scope"]), [], places)
    return await index.holds(places)


class Purger:
    """Takes what was erased out of this process's views and caches, and out of the index."""

    def __init__(
        self, pool: Pool, clock: Clock, index: IndexView, selector: Selector, standing: StandingView, clashes: Clashes
    ) -> None:
        self._pool = pool
        self._clock = clock
        self._index = index
        self._selector = selector
        self._standing = standing
        self._clashes = clashes
        self._looked_at = clock()
        self._purged: dict[str, int] = {}

    async def catch_up(self) -> None:
        """For erasures by any process. Reading never depends on this: it only stops copies from lingering."""
        now = self._clock()
        await self._purge(self._looked_at - _LOOK_BACK)
        self._looked_at = now

    async def check(self, tenant: str, receipt: ErasureReceipt) -> None:
        """Fills in `checked`. Raises Unavailable if anything remains."""
        erased_at = receipt.erased_at.ToDatetime(UTC)
        await self._purge(erased_at)
        (remains,) = await self._pool.fetch(SQL["remains"], tenant, receipt.revision)
        husks = await self._pool.fetch(SQL["husks"], tenant, erased_at)
        generation = (await read_store(self._pool)).generation
        index = await self._index.purge(generation, {})
        indexed = await _still_indexed(index, husks) if index and husks else 0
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
            self._forget({row["tenant"] for row in fresh}, scopes, [row["scope"] for row in fresh if row["standing"]])
            await self._index.purge((await read_store(self._pool)).generation, scopes)
        self._purged = {row["scope"]: row["revision"] for row in rows}

    def _forget(self, tenants: Collection[str], scopes: Collection[str], with_triples: Sequence[str]) -> None:
        self._selector.forget(scopes)
        self._standing.forget(with_triples)
        for tenant in tenants:
            self._clashes.forget(tenant)
