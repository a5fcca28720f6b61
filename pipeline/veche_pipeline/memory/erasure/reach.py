"""Which memories and tasks an erasure reaches. Finding them changes nothing, so a preview is exact."""

from pathlib import Path
from typing import NamedTuple

from veche_pipeline.core.names import check_name
from veche_pipeline.database.pool import Connection, statements
from veche_pipeline.memory.erasure.earlier_values import earlier_values
from veche_pipeline.memory.store.log import Edit, Entry
from veche_schemas.errors import Invalid
from veche_schemas.v1.memory_command_pb2 import Erase

SQL = statements(Path(__file__).with_suffix(".sql"))


class Reach(NamedTuple):
    memory_ids: set[str]
    task_ids: set[str]

    def finds_no_user(self, target: Erase) -> bool:
        return bool(target.user) and not (self.memory_ids or self.task_ids)


async def reach_of(edit: Edit, tenant: str, target: Erase) -> Reach:
    """Raises Invalid for a target that is malformed, or a memory that does not exist."""
    if target.memory_id:
        check_name(target.memory_id, "erase.memory_id")
        return await _from_memory(edit, tenant, target.memory_id)
    if target.user or target.whole_tenant:
        check_name(target.user, "erase.user")
        return await _from_owner(edit.connection, tenant, target.user or None)
    raise Invalid("must name a memory, a user or the whole tenant", field="erase")


async def _from_owner(connection: Connection, tenant: str, user: str | None) -> Reach:
    """The memories and the tasks of a user, or of everyone."""
    memories = await connection.fetch(SQL["memories_of"], tenant, user)
    tasks = await connection.fetch(SQL["tasks_of"], tenant, user)
    # Other users' tasks can have read this user's rows and what their decisions left, and nothing else of theirs.
    further = await _spread(connection, tenant, {row["id"] for row in memories if user and row["is_only_for_rules"]})
    return Reach({row["id"] for row in memories} | further.memory_ids, {row["id"] for row in tasks} | further.task_ids)


async def _from_memory(edit: Edit, tenant: str, id_: str) -> Reach:
    """The memories and the tasks that its text may have reached."""
    fresh = await _with_earlier_versions(edit, tenant, id_)
    for version in await edit.find_all(tenant, sorted(fresh)):
        fresh |= {earlier.id for earlier in await earlier_values(edit.connection, version.memory)}
    deleted = {version for version in fresh if not await edit.find(tenant, version)}
    ids, tasks = await _spread(edit.connection, tenant, fresh)
    return Reach(ids - deleted, tasks)


async def _spread(connection: Connection, tenant: str, fresh: set[str]) -> Reach:
    """From memories to the tasks that read or wrote them, and on to the memories that came of either."""
    ids: set[str] = set()
    tasks: set[str] = set()
    while fresh:
        ids |= fresh
        tasks |= {row["id"] for row in await connection.fetch(SQL["readers_and_authors"], tenant, fresh)}
        fresh = {row["id"] for row in await connection.fetch(SQL["relatives"], tenant, fresh, tasks)} - ids
    return Reach(ids, tasks)


async def _with_earlier_versions(edit: Edit, tenant: str, id_: str) -> set[str]:
    """Retention may have deleted the oldest of them, and left the tasks that read it."""
    ids = {id_}
    entry: Entry | None = await edit.require(tenant, id_)
    while entry and (earlier := entry.memory.standing.version_of) and earlier not in ids:
        ids.add(earlier)
        entry = await edit.find(tenant, earlier)
    return ids
