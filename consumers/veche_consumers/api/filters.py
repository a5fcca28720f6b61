"""The query parameters by which tasks and memories are found."""

from typing import Annotated

from fastapi import Depends, Query

from veche_pipeline.access.memory_pages import MemoryFilter, StatusName
from veche_pipeline.access.search.periods import Period
from veche_pipeline.access.task_pages import TaskFilter

Words = Annotated[str, Query(description="Words that it must all have, in any form, case or order.")]
User = Annotated[str, Query(description="Only this user's.")]
TeamName = Annotated[str, Query(description="Only this team's.")]
Scope = Annotated[str | None, Query(description="Only those that name this one. Empty means those that name none.")]


async def _period(
    since: Annotated[str, Query(description="From this date or time. Without a zone it is in UTC.")] = "",
    until: Annotated[str, Query(description="Up to this time, or to the end of this date.")] = "",
) -> Period:
    return Period.between(since, until)


ThePeriod = Annotated[Period, Depends(_period)]


async def _task_filter(
    *,
    period: ThePeriod,
    q: Words = "",
    user: User = "",
    team: TeamName = "",
    output: Annotated[list[str], Query(default_factory=list, description="A value of its output, as name:value.")],
    rule: Annotated[str, Query(description="A rule in one of its proofs.")] = "",
) -> TaskFilter:
    return TaskFilter(words=q, user=user, team=team, outputs=[*filter(None, output)], rule=rule, period=period)


async def _memory_filter(
    *,
    q: Words = "",
    key: Annotated[str, Query(description="Its key, in any case.")] = "",
    id: Annotated[str, Query(description="Its id.")] = "",
    document: Annotated[str, Query(description="The name of the document that it is a passage of.")] = "",
    user: Scope = None,
    project: Scope = None,
    session: Scope = None,
    status: StatusName = "active",
) -> MemoryFilter:
    return MemoryFilter(q, key, id, document, user, project, session, status)


WantedTasks = Annotated[TaskFilter, Depends(_task_filter)]
WantedMemories = Annotated[MemoryFilter, Depends(_memory_filter)]
