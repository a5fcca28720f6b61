"""`veche run`."""

from collections.abc import Sequence
from pathlib import Path

from veche_consumers.cli.answering import Entry, address_to, print_answers, read_tasks
from veche_consumers.cli.choosing import open_for_team
from veche_consumers.cli.events import chosen_input, read_event_tasks
from veche_consumers.cli.output import AsJson, InputFile, err
from veche_consumers.embedded import Runner
from veche_consumers.runtime import Runtime
from veche_pipeline.core.names import DEFAULT_NAME
from veche_pipeline.teams.checks import require_endpoints
from veche_schemas.errors import CannotStart
from veche_schemas.v1.result_pb2 import Result
from veche_schemas.v1.task_pb2 import Task


async def run(
    tasks: InputFile,
    /,
    *,
    team: str | None = None,
    input: str | None = None,
    sandbox: bool = False,
    as_of: str | None = None,
    memories: Path | None = None,
    json: AsJson = False,
) -> int:
    """Answer tasks in this process.

    Parameters
    ----------
    tasks
        A file of tasks as JSON Lines or a JSON array, or `-` for standard input.
    team
        The team for tasks that name none: its name, or else a folder or a bundled name for this run only.
    input
        Read the file as the events of this input of the team, in JSON or as an Avro container file.
    sandbox
        Store and publish nothing. A task runs afresh even if its id has a result.
    as_of
        In the sandbox, read memory as of this revision or time.
    memories
        In the sandbox, a file of memories to suppose active, beside the stored ones.
    """
    if not sandbox and (as_of is not None or memories is not None):
        raise CannotStart("--as-of and --memories need --sandbox.")
    entries = read_tasks(tasks) if input is None else []
    async with open_for_team(team) as (runtime, chosen):
        require_endpoints(chosen, runtime.services.chat)
        if input is not None:
            entries = await read_event_tasks(tasks, chosen_input(chosen, input, into="task"), runtime.registry)
        address_to(chosen.served_as, entries)
        if not sandbox:
            return await _run_for_real(runtime, entries, as_json=json)

        from veche_consumers.cli.decide.supposing import in_sandbox  # An ordinary run starts sooner without it.

        answer = in_sandbox(runtime, chosen, as_of, memories)
        return await print_answers(entries, answer, at_once=Runner(runtime).at_once, as_json=json)


async def _run_for_real(runtime: Runtime, entries: Sequence[Entry], *, as_json: bool) -> int:
    runner, outdated = Runner(runtime), 0

    async def answer(task: Task) -> Result:
        nonlocal outdated
        result = await runner.answer(task)
        if result.team_version and (name := result.team or DEFAULT_NAME) in await runtime.teams.names():
            in_force = await runtime.teams.current(name)
            outdated += result.team_version != in_force.version
        return result

    status = await print_answers(entries, answer, at_once=runner.at_once, as_json=as_json)
    await runner.tidy()
    if outdated:
        some = "1 task was" if outdated == 1 else f"{outdated:,} tasks were"
        advice = "Give them new ids, or use --sandbox."
        err.print(f"{some} answered before, by another version of the team. {advice}", style="yellow")
    return status
