"""Removes memories from Postgres for good, in one transaction, with the tasks that their text has reached."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from veche_pipeline.core.names import check_name
from veche_pipeline.database.pool import statements
from veche_pipeline.ledger.erasure import erase_tasks
from veche_pipeline.memory.erasure.earlier_values import earlier_values
from veche_pipeline.memory.store.log import Edit, Entry
from veche_schemas.errors import Invalid
from veche_schemas.v1.memory_command_pb2 import Erase, ErasureReceipt
from veche_schemas.v1.memory_pb2 import MEMORY_STATUS_ERASED, Change

SQL = statements(Path(__file__).with_suffix(".sql"))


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
        SQL["add_tombstone"], tenant, revision, target.whole_tenant, target.user or None, ids, edit.now, requested_at
    )
    return ErasureReceipt(memories=len(ids), tasks=len(tasks), revision=revision, erased_at=edit.stamp)


async def remove(edit: Edit, tenant: str, ids: Sequence[str], *, reason: str, actor: str) -> None:
    """Deletes the memories with their history, and logs that they are gone."""
    changes = [Change(id=id_, status=MEMORY_STATUS_ERASED, reason=reason, actor=actor) for id_ in ids]
    for change in changes:
        edit.log(tenant, change)
    await edit.connection.execute(SQL["remove"], tenant, ids, [change.revision for change in changes], edit.now)
    await edit.save()


async def _reach_from_owner(edit: Edit, tenant: str, user: str | None) -> tuple[set[str], set[str]]:
    """The memories and the tasks of a user, or of everyone. The tasks are erased on the way."""
    rows = await edit.connection.fetch(SQL["of_owner"], tenant, user)
    tasks = await erase_tasks(edit.connection, tenant, whole_tenant=user is None, user=user, memory_ids=[])
    # Other users' tasks can have read this user's rows and what their decisions left, and nothing else of theirs.
    shared = {row["id"] for row in rows if user and row["is_only_for_rules"]}
    reached, readers = await _spread(edit, tenant, shared)
    return {row["id"] for row in rows} | reached, {*tasks, *readers}


async def _reach_from_memory(edit: Edit, tenant: str, id_: str) -> tuple[set[str], set[str]]:
    """The memories and the tasks that its text may have reached. The tasks are erased on the way."""
    fresh = await _with_earlier_versions(edit, tenant, id_)
    for version in await edit.find_all(tenant, sorted(fresh)):
        fresh |= {earlier.id for earlier in await earlier_values(edit.connection, version.memory)}
    deleted = {version for version in fresh if not await edit.find(tenant, version)}
    ids, tasks = await _spread(edit, tenant, fresh)
    return ids - deleted, tasks


async def _spread(edit: Edit, tenant: str, fresh: set[str]) -> tuple[set[str], set[str]]:
    """From memories to the tasks that read or wrote them, and on to the memories that came of either."""
    ids: set[str] = set()
    tasks: set[str] = set()
    while fresh:
        ids |= fresh
        readers = await erase_tasks(edit.connection, tenant, whole_tenant=False, user=None, memory_ids=list(fresh))
        authors = await edit.connection.fetch(SQL["erase_authors"], tenant, fresh)
        tasks |= {*readers, *(row["id"] for row in authors)}
        fresh = {row["id"] for row in await edit.connection.fetch(SQL["relatives"], tenant, fresh, tasks)} - ids
    return ids, tasks


async def _with_earlier_versions(edit: Edit, tenant: str, id_: str) -> set[str]:
    """Retention may have deleted the oldest of them, and left the tasks that read it."""
    ids = {id_}
    entry: Entry | None = await edit.require(tenant, id_)
    while entry and (earlier := entry.memory.standing.version_of) and earlier not in ids:
        ids.add(earlier)
        entry = await edit.find(tenant, earlier)
    return ids
