"""`veche memory select`."""

from __future__ import annotations

import asyncio
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter, validators
from rich.console import Group
from rich.panel import Panel
from rich.text import Text

from veche_consumers.cli.answering import read_tasks
from veche_consumers.cli.memory import display
from veche_consumers.cli.memory.session import Session, TeamName, open_session, point_in_time
from veche_consumers.cli.output import AsJson, InputFile, describe, out, plain, print_json, progress
from veche_pipeline.roles.validation import validate
from veche_pipeline.text.sensitive.secrets import redact
from veche_schemas.enums import short_name
from veche_schemas.errors import Failure
from veche_schemas.json_form import to_dict
from veche_schemas.v1.error_pb2 import Error
from veche_schemas.v1.memory_pb2 import Context
from veche_schemas.v1.result_pb2 import Result
from veche_schemas.v1.task_pb2 import Task

if TYPE_CHECKING:
    from veche_pipeline.memory.memories import Selection

_AT_ONCE = 16


async def select(
    tasks: InputFile,
    /,
    *,
    limit: Annotated[int | None, Parameter(validator=validators.Number(gte=0, lte=1000))] = None,
    as_of: str | None = None,
    team: TeamName = None,
    json: AsJson = False,
) -> int:
    """Show the working memory that each task would get, and why.

    Parameters
    ----------
    tasks
        A file of tasks, or `-` for standard input.
    limit
        The most memories for a task, in place of the team's. Constraints enter even beyond it.
    as_of
        A revision or a time in the past.
    """
    entries, failures = read_tasks(tasks), 0
    async with open_session(team) as session:
        with progress("Selecting", len(entries)) as advance:
            for start in range(0, len(entries), _AT_ONCE):
                page = entries[start : start + _AT_ONCE]
                outcomes = await asyncio.gather(*(_select(session, entry, limit, as_of) for _, entry in page))
                for (line, entry), outcome in zip(page, outcomes, strict=True):
                    if isinstance(outcome, Error):
                        outcome.line, failures = line, failures + 1
                    _print(entry, outcome, as_json=json)
                advance(len(page))
    return int(bool(failures))


async def _select(session: Session, task: Task | Result, limit: int | None, as_of: str | None) -> Selection | Error:
    if isinstance(task, Result):
        return task.error
    try:
        validate(task)
        task.question = redact(task.question)
        revision, at = await point_in_time(session.memory.history, task.tenant, as_of) if as_of else (None, None)
        return await session.memory.reader.select(task, team=session.team, limit=limit, revision=revision, at=at)
    except Failure as failure:
        return failure.error


def _print(task: Task | Result, outcome: Selection | Error, *, as_json: bool) -> None:
    if isinstance(outcome, Error):
        if as_json:
            print_json(to_dict(Context()) | {"error": to_dict(outcome)})
        else:
            out.print(plain(describe(outcome), "red"))
    elif as_json:
        print_json(outcome.context)
    elif isinstance(task, Task):
        out.print(_draw(task, outcome))


def _draw(task: Task, selection: Selection) -> Panel:
    context = selection.context
    included = display.table("Id", "Score", "Why", "Memory")
    for candidate, memory in zip(context.included, selection.memories, strict=True):
        why = Text(short_name(candidate, "reason"), "green")
        included.add_row(plain(memory.id), f"{candidate.score:.2f}", why, display.excerpt(memory))
    asked = (
        plain(task.question, "bold")
        if task.question
        else Text("It only asks the rules, which read every triple in scope.")
    )
    parts = [asked, included if context.included else Text("No memory is selected.")]
    by_reason: dict[str, list[str]] = {}
    for candidate in context.excluded:
        by_reason.setdefault(short_name(candidate, "reason"), []).append(candidate.id)
    left_out = [plain(f"Left out ({reason}): {', '.join(ids)}", "dim") for reason, ids in by_reason.items()]
    title = " · ".join(filter(None, [task.tenant, task.user, f"revision {context.revision:,}"]))
    return Panel(Group(*parts, *left_out), title=plain(title), title_align="left", border_style="dim")
