"""Lists of tasks. What a task asked is shown to whoever may list it. All else needs its team's clearance."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Literal

from asyncpg import Record

from veche_pipeline.access.search.entries import output_spellings
from veche_pipeline.access.search.index import SearchIndex
from veche_pipeline.access.search.matches import Place, matches
from veche_pipeline.access.search.periods import Period, position_of
from veche_pipeline.access.search.sql import SQL
from veche_pipeline.access.search.stored_tasks import StoredTask, stored_tasks
from veche_pipeline.access.search.terms import Terms
from veche_pipeline.core.callers import Caller
from veche_pipeline.core.names import check_name
from veche_schemas.errors import Invalid
from veche_schemas.v1.api_pb2 import RIGHT_READ, RIGHT_REVIEW, TaskPage, TaskSummary
from veche_schemas.v1.memory_pb2 import SENSITIVITY_RESTRICTED
from veche_schemas.v1.result_pb2 import STATUS_ESCALATED, Status

StatusName = Literal["running", "answered", "abstained", "escalated", "failed", "invalid", "cancelled", "erased"]

MOST_OUTPUT_FILTERS = 20
_SHOWN_CHARACTERS = 300
_SHOWN_OUTPUT_BYTES = 2**14
_CURSOR_TIME = "%Y%m%dT%H%M%S.%fZ"


@dataclass(frozen=True)
class TaskFilter:
    """A task must meet all that is given."""

    words: str = ""
    user: str = ""
    team: str = ""
    outputs: Sequence[str] = ()  # Each as name:value.
    rule: str = ""
    period: Period = field(default_factory=Period)

    @property
    def reads_content(self) -> bool:
        return bool(self.words.strip() or self.outputs or self.rule)


async def recent(
    index: SearchIndex, caller: Caller, wanted: TaskFilter, *, status: StatusName | None, after: str, limit: int
) -> TaskPage:
    caller.require(RIGHT_READ)
    number = status and (0 if status == "running" else Status.Value(f"STATUS_{status.upper()}"))
    return await _Search(index, caller, wanted, number, only_open=False).page(after, limit)


async def escalated(index: SearchIndex, caller: Caller, wanted: TaskFilter, *, after: str, limit: int) -> TaskPage:
    """Those that no task follows yet."""
    caller.require(RIGHT_REVIEW)
    return await _Search(index, caller, wanted, STATUS_ESCALATED, only_open=True).page(after, limit)


def reach(caller: Caller, *, user: str, team: str) -> tuple[str, list[str] | None]:
    """The user and the teams whose tasks the caller gets. An empty user is any, and None is every team."""
    check_name(user, "user")
    check_name(team, "team")
    return caller.speak_for(user), [team] * caller.may_use(team) if team else sorted(caller.teams) or None


@dataclass(frozen=True)
class _Search:
    index: SearchIndex
    caller: Caller
    wanted: TaskFilter
    status: int | None
    only_open: bool

    async def page(self, after: str, limit: int) -> TaskPage:
        index, tenant, wanted = self.index, self.caller.tenant, self.wanted
        user, teams = reach(self.caller, user=wanted.user, team=wanted.team)
        terms, columns = self._terms(user, teams), (tenant, user, teams, self.status, self.only_open)
        before = min(_cursor(after), (wanted.period.end, "")) if after else (wanted.period.end, "")
        if teams == []:
            return TaskPage()
        is_level = await index.catch_up(tenant, "task")
        if is_level or wanted.reads_content:
            page = TaskPage(indexing=not is_level)
            rows = await self._matched(terms, columns, Place(position_of(before[0]), before[1]), limit + 1)
        else:
            page = TaskPage()
            rows = await index.pool.fetch(SQL["tasks_in_ledger"], *columns, wanted.period.start, *before, limit + 1)
        async for task in stored_tasks(index.pool, index.clearances, tenant, rows[:limit]):
            page.tasks.append(_summary(task, self.caller))
        if len(rows) > limit:
            last = rows[limit - 1]
            page.next = f"{last['accepted_at']:{_CURSOR_TIME}}_{last['id']}"
        return page

    def _terms(self, user: str, teams: list[str] | None) -> Terms:
        terms = Terms(self.caller.tenant, "task")
        terms.require_words(self.wanted.words)
        for name, value in (("user", user), ("rule", self.wanted.rule)):
            if value:
                terms.add(name, value)
        if teams:
            terms.add("team", *teams)
        if self.only_open:
            terms.add("open", "")
        elif self.status is not None:
            terms.add("status", str(self.status))
        if len(self.wanted.outputs) > MOST_OUTPUT_FILTERS:
            raise Invalid(f"is given more than {MOST_OUTPUT_FILTERS} times", field="output")
        for output in self.wanted.outputs:
            name, colon, value = output.partition(":")
            if not (name.strip() and colon):
                raise Invalid("must be a field and its value, such as decision:pay", field="output")
            terms.add("output", *output_spellings(name, value))
        return terms

    async def _matched(self, terms: Terms, columns: tuple[object, ...], before: Place, most: int) -> list[Record]:
        """That a task matches would tell what it holds, so a filter on content passes over those above the caller."""
        pool, earliest = self.index.pool, position_of(self.wanted.period.start)
        clearance = self.caller.clearance if self.wanted.reads_content else SENSITIVITY_RESTRICTED
        rows: list[Record] = []
        while True:
            found = await matches(pool, terms, clearance=clearance, before=before, earliest=earliest, most=most)
            rows += await pool.fetch(SQL["tasks_matched"], *columns, [place.id for place in found])
            if len(rows) >= most or len(found) < most:
                return rows
            before = found[-1]


def _cursor(after: str) -> tuple[datetime, str]:
    moment, _, task_id = after.partition("_")
    check_name(task_id, "after")
    try:
        return datetime.strptime(moment, _CURSOR_TIME).replace(tzinfo=UTC), task_id
    except ValueError:
        raise Invalid("is not the `next` of an earlier page", field="after") from None


def _summary(stored: StoredTask, caller: Caller) -> TaskSummary:
    row, task, result = stored.row, stored.brief.task, stored.result
    summary = TaskSummary(
        task_id=row["id"],
        user=row["user_id"],
        type=task.type,
        question=(task.question or "; ".join(task.ask))[:_SHOWN_CHARACTERS],
        **{column: row[column] for column in ("status", "accepted_at", "ended_at", "team", "follows", "followed_by")},
    )
    if stored.clearance <= caller.clearance:
        summary.actor, summary.short_answer = stored.brief.actor, result.short_answer[:_SHOWN_CHARACTERS]
        if 0 < result.output.ByteSize() <= _SHOWN_OUTPUT_BYTES:
            summary.output.CopyFrom(result.output)
    return summary
