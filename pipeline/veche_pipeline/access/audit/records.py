"""A period's records, oldest first, as far as one caller may read them.

Each batch is a query of its own. So a slow reader holds no connection, and an erasure reaches whatever is still unread.
"""

from collections.abc import AsyncIterator
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

from veche_pipeline.access.scopes import visible_memories
from veche_pipeline.access.screening import screen
from veche_pipeline.access.search.clearances import Clearances
from veche_pipeline.access.search.periods import Period
from veche_pipeline.access.search.stored_tasks import StoredTask, stored_tasks
from veche_pipeline.access.task_pages import reach
from veche_pipeline.core.callers import Caller
from veche_pipeline.core.names import DEFAULT_NAME
from veche_pipeline.database.pool import Pool, statements
from veche_pipeline.memory.erasure.records import erasure_record
from veche_pipeline.memory.store.log import POLICY
from veche_pipeline.memory.write.conflicts import AUDITOR
from veche_schemas.v1.api_pb2 import RIGHT_ERASE, RIGHT_READ
from veche_schemas.v1.audit_pb2 import AuditRecord
from veche_schemas.v1.memory_pb2 import Change
from veche_schemas.v1.team_pb2 import TeamActivation

SQL = statements(Path(__file__).with_name("audit.sql"))
_BATCH = 500
_VECHES_OWN = POLICY, AUDITOR, "feedback"  # The last passes the rating of a result on to the memories that it cites.

Records = AsyncIterator[AuditRecord]


def audit_records(pool: Pool, caller: Caller, period: Period, *, user: str = "", team: str = "") -> Records:
    """Raises Failure at once, before anything has been sent."""
    caller.require(RIGHT_READ)
    audit = _Audit(pool, caller, period, *reach(caller, user=user, team=team))
    return _by_time(audit.activations(), audit.tasks(), audit.reviews(), audit.erasures())


@dataclass(frozen=True)
class _Audit:
    pool: Pool
    caller: Caller
    period: Period
    user: str
    teams: list[str] | None

    async def tasks(self) -> Records:
        """Those accepted before it began, or it might never end."""
        tenant, clearances, after = self.caller.tenant, Clearances(), (self.period.start, "")
        last = await self.pool.fetchval(SQL["last_accepted"]) or self.period.start
        end = min(self.period.end, last + timedelta(microseconds=1))
        while rows := await self.pool.fetch(SQL["tasks"], tenant, self.user, self.teams, *after, end, _BATCH):
            async for task in stored_tasks(self.pool, clearances, tenant, rows):
                yield _task_record(task, self.caller)
            after = rows[-1]["accepted_at"], rows[-1]["id"]

    async def reviews(self) -> Records:
        """The changes to memories that Veche did not make by itself."""
        caller, after, period = self.caller, 0, self.period
        while rows := await self.pool.fetch(SQL["changes"], caller.tenant, after, period.start, period.end, _BATCH):
            after, changes = rows[-1]["revision"], (Change.FromString(row["body"]) for row in rows)
            if not (reviews := [change for change in changes if change.actor not in _VECHES_OWN]):
                continue
            memories = await visible_memories(self.pool, caller, {change.id for change in reviews})
            await screen(self.pool, caller, changes=reviews)
            for change in reviews:
                memory = memories.get(change.id)
                if memory and self.user in ("", memory.user) and self._is_wanted(team := memory.team or DEFAULT_NAME):
                    record = AuditRecord(type="review", at=change.at, id=change.id, actor=change.actor, review=change)
                    record.user, record.team = memory.user, team
                    yield record

    async def erasures(self) -> Records:
        """Of every team, since they explain why a task is empty. What they named takes the right to erase."""
        tenant, after, period = self.caller.tenant, 0, self.period
        while rows := await self.pool.fetch(
            SQL["erasures"], tenant, after, period.start, period.end, self.user, _BATCH
        ):
            for row in rows:
                after = row["revision"]
                record = AuditRecord(type="erasure", at=row["erased_at"], id=str(after), actor=row["actor"])
                record.withheld = RIGHT_ERASE not in self.caller.rights
                if not record.withheld:
                    record.erasure.CopyFrom(erasure_record(tenant, row))
                    record.user = record.erasure.target.user
                yield record

    async def activations(self) -> Records:
        for row in await self.pool.fetch(SQL["activations"], self.teams, self.period.start, self.period.end):
            about = {column: row[column] for column in ("version", "cause", "actor", "activated_at")}
            yield AuditRecord(
                type="activation",
                at=row["activated_at"],
                actor=row["actor"],
                team=row["team"],
                team_version=row["version"],
                activation=TeamActivation(folder=row["name"], **about),
            )

    def _is_wanted(self, team: str) -> bool:
        return self.teams is None or team in self.teams


def _task_record(stored: StoredTask, caller: Caller) -> AuditRecord:
    row, brief = stored.row, stored.brief
    record = AuditRecord(
        type="ruling" if row["follows"] else "task",
        at=row["accepted_at"],
        id=row["id"],
        user=row["user_id"],
        team=row["team"],
        team_version=brief.team_version or stored.result.team_version,
        release=brief.release,
        status=row["status"],
        withheld=stored.clearance > caller.clearance,
    )
    if row["brief"] and not record.withheld:
        record.actor = brief.actor
        for document in brief.task.documents:
            if not (row["follows"] and document.id == row["id"]):
                document.ClearField("text")
        record.task.CopyFrom(brief.task)
    if row["result"] and not record.withheld:
        del stored.result.context.excluded[:]
        record.result.CopyFrom(stored.result)
    return record


async def _by_time(*streams: Records) -> Records:
    heads = {stream: first for stream in streams if (first := await anext(stream, None))}
    while heads:
        earliest = min(heads, key=lambda stream: heads[stream].at.ToNanoseconds())
        yield heads[earliest]
        if following := await anext(earliest, None):
            heads[earliest] = following
        else:
            del heads[earliest]
