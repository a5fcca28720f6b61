"""Previews and receipts of erasures, for a caller who may erase."""

from dataclasses import dataclass

from veche_pipeline.access.memories import MemoryAccess
from veche_pipeline.access.refusals import NotFound
from veche_pipeline.access.scopes import visible_memories
from veche_pipeline.access.screening import screen
from veche_pipeline.access.sql import SQL
from veche_pipeline.core.callers import Caller
from veche_pipeline.core.names import check_name
from veche_pipeline.database.pool import Pool
from veche_pipeline.memory.erasure.reach import Reach
from veche_pipeline.memory.erasure.records import ErasureRecords
from veche_schemas.v1.api_pb2 import RIGHT_ERASE, RIGHT_READ, TaskSummary
from veche_schemas.v1.erasure_pb2 import ErasurePage, ErasurePreview, ErasureRecord
from veche_schemas.v1.memory_command_pb2 import Erase, MemoryCommand

_SHOWN = 50


@dataclass(frozen=True)
class ErasureAccess:
    pool: Pool
    memory: MemoryAccess
    records: ErasureRecords

    async def preview(self, caller: Caller, target: Erase) -> ErasurePreview:
        """Refuses what the erasure would. Like a receipt, it also counts what the caller may not read."""
        command = MemoryCommand(erase=target)
        await self.memory.admit(caller, command)
        preview, reach = await self.records.preview(caller.tenant, command.erase)
        if caller.user:
            del preview.similar_users[:]
        if RIGHT_READ in caller.rights:
            await self._show(preview, reach, caller)
        return preview

    async def _show(self, preview: ErasurePreview, reach: Reach, caller: Caller) -> None:
        latest = await self.pool.fetch(SQL["latest_memories"], caller.tenant, reach.memory_ids, _SHOWN)
        visible = await visible_memories(self.pool, caller, [row["id"] for row in latest])
        preview.shown_memories.extend(visible[row["id"]] for row in latest if row["id"] in visible)
        await screen(self.pool, caller, memories=preview.shown_memories)
        tasks = await self.pool.fetch(
            SQL["latest_tasks"], caller.tenant, reach.task_ids, caller.user, [*caller.teams], _SHOWN
        )
        preview.shown_tasks.extend(TaskSummary(**row) for row in tasks)

    async def page(self, caller: Caller, *, user: str, after: int | None, limit: int) -> ErasurePage:
        """A caller who speaks for one user finds only the erasures of that user."""
        caller.require(RIGHT_ERASE)
        check_name(user, "user")
        whose = caller.speak_for(user) or None
        found = await self.records.latest(caller.tenant, user=whose, before=after, limit=limit + 1)
        following = str(found[limit - 1].receipt.revision) if len(found) > limit else ""
        return ErasurePage(erasures=found[:limit], next=following)

    async def find(self, caller: Caller, revision: int) -> ErasureRecord:
        caller.require(RIGHT_ERASE)
        record = await self.records.find(caller.tenant, revision)
        if record is None or not (caller.owns(record.target.user) or record.actor == caller.name):
            raise NotFound("erasure", field="revision")
        return record
