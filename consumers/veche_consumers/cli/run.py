"""`veche run`."""

from datetime import datetime
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from veche_consumers.cli.answering import Answer, print_answers, read_tasks
from veche_consumers.cli.output import AsJson, InputFile, describe, err
from veche_consumers.embedded import Runner
from veche_consumers.runtime import Runtime, open_runtime
from veche_pipeline.teams.checks import require_endpoints
from veche_pipeline.teams.team import Team, load_team
from veche_schemas.errors import CannotStart, Invalid
from veche_schemas.v1.memory_pb2 import MEMORY_STATUS_ACTIVE, Memory
from veche_schemas.v1.result_pb2 import Result
from veche_schemas.v1.task_pb2 import Task


async def run(
    tasks: InputFile,
    /,
    *,
    team: str | None = None,
    sandbox: Annotated[bool, Parameter(negative="")] = False,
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
        A team's folder or a bundled name, for this run only.
    sandbox
        Store and publish nothing. A task runs afresh even if its id has a result.
    as_of
        In the sandbox, read memory as of this revision or time.
    memories
        In the sandbox, a file of memories to suppose active, beside the stored ones.
    """
    if not sandbox and (as_of is not None or memories is not None):
        raise CannotStart("--as-of and --memories need --sandbox.")
    entries, outdated = read_tasks(tasks), 0
    chosen = load_team(team) if team else None
    # A runtime stores its team's files, for replay.
    async with open_runtime(team=None if sandbox else chosen) as runtime:
        runner, in_force = Runner(runtime), chosen or await runtime.teams.current()
        require_endpoints(in_force, runtime.services.chat)

        async def for_real(task: Task) -> Result:
            nonlocal outdated
            result = await runner.answer(task)
            outdated += result.team_version not in ("", (await runtime.teams.current()).version)
            return result

        answer = _in_sandbox(runtime, in_force, as_of, memories) if sandbox else for_real
        status = await print_answers(entries, answer, at_once=runner.at_once, as_json=json)
        if not sandbox:
            await runner.tidy()
    if outdated:
        some = "1 task was" if outdated == 1 else f"{outdated:,} tasks were"
        advice = "Give them new ids, or use --sandbox."
        err.print(f"{some} answered before, by another version of the team. {advice}", style="yellow")
    return status


def _in_sandbox(runtime: Runtime, team: Team, as_of: str | None, memories: Path | None) -> Answer:
    # An ordinary run starts sooner without these.
    from veche_consumers.cli.memory.session import point_in_time
    from veche_consumers.cli.sandboxing import sandbox_of

    sandbox = sandbox_of(runtime, _supposed(memories, team, runtime.clock()) if memories else ())
    history = runtime.services.memories.history

    async def answer(task: Task) -> Result:
        revision, at = (None, None) if as_of is None else await point_in_time(history, task.tenant, as_of)
        return await sandbox.answer(task, team, revision=revision, at=at or runtime.clock())

    return answer


def _supposed(path: Path, team: Team, now: datetime) -> list[Memory]:
    from veche_consumers.cli.memory.files import read_memories
    from veche_pipeline.memory.admission import admit
    from veche_pipeline.memory.write_policy import secret_in

    supposed = []
    for number, read in enumerate(read_memories(path, {}), 1):
        read.memory.id = read.memory.id or f"extra-{number}"
        try:
            if read.error:
                raise Invalid(read.error.message, field=read.error.field)
            memory = admit(read.memory, ontology=team.ontology, sent_at=now).memory
            if secret := secret_in(memory):
                raise Invalid(secret)
        except Invalid as invalid:
            invalid.error.line = read.line
            raise CannotStart(f"{path}: {describe(invalid.error)}") from None
        memory.status = MEMORY_STATUS_ACTIVE
        supposed.append(memory)
    return supposed
