"""Lists of tasks. They hold what each task asked, and nothing that came from memory."""

import itertools
from datetime import UTC, datetime

from asyncpg import Record

from veche_pipeline.access.sql import SQL
from veche_pipeline.core.callers import Caller
from veche_pipeline.core.names import check_name
from veche_pipeline.database.pool import Pool
from veche_schemas.errors import Invalid
from veche_schemas.v1.api_pb2 import RIGHT_READ, RIGHT_REVIEW, TaskPage, TaskSummary
from veche_schemas.v1.envelope_pb2 import Brief
from veche_schemas.v1.task_pb2 import Task

_SHOWN_CHARACTERS = 300
_LARGE_BYTES = 2**16
_CURSOR_TIME = "%Y%m%dT%H%M%S.%fZ"


async def recent(pool: Pool, caller: Caller, *, user: str, after: str, limit: int) -> TaskPage:
    caller.require(RIGHT_READ)
    return await _page(pool, SQL["task_page"], caller, user, after, limit)


async def escalated(pool: Pool, caller: Caller, *, user: str, after: str, limit: int) -> TaskPage:
    """Those that no task follows yet."""
    caller.require(RIGHT_REVIEW)
    return await _page(pool, SQL["escalation_page"], caller, user, after, limit)


async def _page(pool: Pool, statement: str, caller: Caller, user: str, after: str, limit: int) -> TaskPage:
    check_name(user, "user")
    rows = await pool.fetch(statement, caller.tenant, caller.speak_for(user), *_position(after), limit + 1)
    page = TaskPage()
    for _, run in itertools.groupby(rows[:limit], key=_fetched_with):
        page.tasks.extend(await _summaries(pool, caller.tenant, [*run]))
    if len(rows) > limit:
        last = rows[limit - 1]
        page.next = f"{last['accepted_at']:{_CURSOR_TIME}}_{last['id']}"
    return page


def _position(cursor: str) -> tuple[datetime, str]:
    if not cursor:
        return datetime.max.replace(tzinfo=UTC), ""
    moment, _, task_id = cursor.partition("_")
    check_name(task_id, "after")
    try:
        return datetime.strptime(moment, _CURSOR_TIME).replace(tzinfo=UTC), task_id
    except ValueError:
        raise Invalid("is not the `next` of an earlier page", field="after") from None


def _fetched_with(row: Record) -> str:
    """A large brief is fetched alone, or one page could take gigabytes."""
    return str(row["id"]) if (row["size"] or 0) > _LARGE_BYTES else ""


async def _summaries(pool: Pool, tenant: str, rows: list[Record]) -> list[TaskSummary]:
    stored = await pool.fetch(SQL["task_briefs"], tenant, [row["id"] for row in rows])
    tasks = {row["id"]: Brief.FromString(row["brief"]).task for row in stored}
    return [_summary(row, tasks.get(row["id"], Task())) for row in rows]


def _summary(row: Record, task: Task) -> TaskSummary:
    return TaskSummary(
        task_id=row["id"],
        user=row["user_id"],
        type=task.type,
        question=(task.question or "; ".join(task.ask))[:_SHOWN_CHARACTERS],
        status=row["status"],
        accepted_at=row["accepted_at"],
        ended_at=row["ended_at"],
    )
