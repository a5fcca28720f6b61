"""The lessons of a tenant's tasks: noting them, and advising new tasks from them."""

from collections.abc import Sequence
from functools import partial
from weakref import WeakKeyDictionary

from asyncpg import Record

from veche_pipeline.core.batching import Batcher
from veche_pipeline.core.outages import OUTAGES
from veche_pipeline.database.group_commit import Arguments, GroupCommit
from veche_pipeline.database.pool import Pool
from veche_pipeline.learning import niches, procedures
from veche_pipeline.learning.deadlocks import Deadlocks
from veche_pipeline.learning.forms import forms_of
from veche_pipeline.learning.lessons import lesson_of
from veche_pipeline.learning.sql import SQL
from veche_pipeline.teams.team import Team
from veche_schemas.v1.envelope_pb2 import Brief, Outcome
from veche_schemas.v1.learning_pb2 import Advice
from veche_schemas.v1.result_pb2 import Result
from veche_schemas.v1.task_pb2 import ROUTE_TEAM, Route, Task


class Experience:
    """Nothing is cached, so advice reflects every result and erasure before it. Concurrent tasks share their reads."""

    def __init__(self, pool: Pool, *, has_model: bool) -> None:
        self.deadlocks = Deadlocks(pool)
        self._has_model = has_model
        self._note = GroupCommit(pool, SQL["note"])
        self._records, self._uses, self._shared_reads = (
            Batcher(partial(_each_once, pool, SQL[name]), shared=OUTAGES)
            for name in ("records", "uses", "shared_reads")
        )
        self._rivals: WeakKeyDictionary[Team, list[str]] = WeakKeyDictionary()

    async def advise(
        self, task: Task, team: Team, question: str, route: Route.ValueType
    ) -> tuple[Advice, Sequence[str]]:
        """With it come the memories that a procedure's words may repeat. Erasing one must erase this task too."""
        advice = Advice()
        # Without a model, peers do the very same work and planning costs nothing.
        if not self._has_model:
            return advice, ()
        if team not in self._rivals:
            self._rivals[team] = niches.rivals(team.config)
        if rivals := self._rivals[team]:
            advice.reputations.extend(niches.reputations(task, rivals, await self._records_for(task, team)))
        if route != ROUTE_TEAM or not (found := await self._procedure_for(task, team, question)):
            return advice, ()
        advice.procedure.CopyFrom(found.procedure)
        if not found.procedure.adds_words:
            return advice, ()
        return advice, (await self._shared_reads((task.tenant, found.author, task.user)))["memory_ids"]

    async def note(self, brief: Brief, outcomes: Sequence[Outcome], result: Result) -> None:
        """Call it before the result is stored, so that feedback always finds the lesson. Safe to repeat."""
        if brief.HasField("advice"):
            await self._note(*lesson_of(brief, outcomes, result))

    async def _records_for(self, task: Task, team: Team) -> dict[str, niches.Record]:
        weighting = niches.WINDOW, niches.HALF_LIFE, niches.FEEDBACK_WEIGHT
        row = await self._records((task.tenant, task.type, *weighting, team.served_as))
        columns = (row[name] or () for name in ("agents", "wins", "losses"))
        return {agent: niches.Record(wins, losses) for agent, wins, losses in zip(*columns, strict=True)}

    async def _procedure_for(self, task: Task, team: Team, question: str) -> procedures.ProvenProcedure | None:
        passes = team.config.memory.procedure_passes
        window = max(procedures.WINDOW, 4 * passes)
        for form in forms_of(question):
            row = await self._uses((task.tenant, task.type, task.project, form.key, window, team.served_as))
            uses = [procedures.PlanUse(*use) for use in row["uses"] or ()]
            if found := procedures.proven(uses, task, team_version=team.version, passes=passes):
                return found
        return None


async def _each_once(pool: Pool, statement: str, calls: list[Arguments]) -> list[Record]:
    distinct = list(dict.fromkeys(calls))
    rows = dict(zip(distinct, await pool.fetchmany(statement, distinct), strict=True))
    return [rows[call] for call in calls]
