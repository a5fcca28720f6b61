"""`veche tasks`."""

from typing import Annotated

from cyclopts import Parameter

from veche_consumers.cli.memory import display
from veche_consumers.cli.memory.session import Tenant, User
from veche_consumers.cli.output import AsJson, err, out, plain, print_json
from veche_consumers.cli.results import output_in_words
from veche_consumers.cli.search_options import Most, Since, Until, open_index
from veche_pipeline.access import task_pages
from veche_pipeline.access.escalations import waits_for
from veche_pipeline.access.search.periods import Period
from veche_pipeline.access.task_pages import StatusName, TaskFilter
from veche_pipeline.core.callers import Caller
from veche_pipeline.ledger.tasks import Tasks
from veche_schemas.enums import short_name
from veche_schemas.v1.api_pb2 import TaskPage, TaskSummary
from veche_schemas.v1.result_pb2 import STATUS_ESCALATED


async def tasks(
    *words: str,
    tenant: Annotated[Tenant, Parameter(help="The tenant whose tasks they are.")],
    user: User = None,
    team: str | None = None,
    status: StatusName | None = None,
    output: list[str] | None = None,
    rule: str | None = None,
    since: Since = "",
    until: Until = "",
    limit: Most = 50,
    json: AsJson = False,
) -> int:
    """Find past tasks, newest first.

    Parameters
    ----------
    words
        Words that a task must all have, in its id, question, facts, documents or answer.
    user
        Only this user's.
    team
        Only this team's.
    status
        Only this status.
    output
        A value of its output, such as decision:pay. Repeat it for more.
    rule
        A rule in one of its proofs.
    """
    wanted = TaskFilter(" ".join(words), user or "", team or "", output or (), rule or "", Period.between(since, until))
    async with open_index(tenant, "task") as index:
        page = await task_pages.recent(index, Caller(tenant), wanted, status=status, after="", limit=limit)
        await _add_reasons(page, Tasks(index.pool), tenant)
    if json:
        for summary in page.tasks:
            print_json(summary)
    else:
        _draw(page)
    if page.next:
        err.print(f"These are the latest {limit:,}. See --limit and --until.", style="dim")
    return 0


async def _add_reasons(page: TaskPage, ledger: Tasks, tenant: str) -> None:
    for task in page.tasks:
        if task.status == STATUS_ESCALATED and (result := await ledger.result(tenant, task.task_id)):
            task.waits_for.extend(waits_for(result))


def _draw(page: TaskPage) -> None:
    table = display.table("Id", "Accepted", "Status", "Task")
    for task in page.tasks:
        status = short_name(task, "status") if task.status else "running"
        table.add_row(plain(task.task_id), display.when(task.accepted_at), status, plain(_gist(task)))
    out.print(table if page.tasks else "No task matches.")


def _gist(task: TaskSummary) -> str:
    outcome = output_in_words(task.output) or task.short_answer or "; ".join(task.waits_for)
    return " → ".join(filter(None, [task.question, outcome]))
