"""Lists of tasks. They hold what each task asked, and nothing that came from memory."""

from datetime import UTC, datetime

from asyncpg import Record

from veche_pipeline.access.sql import SQL
from veche_pipeline.database.pool import Pool
from veche_pipeline.roles.validation import check_name
from veche_pipeline.trust import Caller
from veche_schemas.errors import Invalid
from veche_schemas.v1.api_pb2 import RIGHT_READ, RIGHT_REVIEW, TaskPage, TaskSummary
from veche_schemas.v1.envelope_pb2 import Brief

_SHOWN_CHARACTERS = 300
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
    page = TaskPage(tasks=[await _summary(pool, caller.tenant, row) for row in rows[:limit]])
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


async def _summary(pool: Pool, tenant: str, row: Record) -> TaskSummary:
    # One brief at a time, since each may be as large as a task.
    task = Brief.FromString(await pool.fetchval(SQL["task_brief"], tenant, row["id"]) or b"").task
    return TaskSummary(
        task_id=row["id"],
        user=row["user_id"],
        type=task.type,
        question=(task.question or "; ".join(task.ask))[:_SHOWN_CHARACTERS],
        status=row["status"],
        accepted_at=row["accepted_at"],
        ended_at=row["ended_at"],
    )
