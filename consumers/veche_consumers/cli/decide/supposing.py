"""`veche run --sandbox`: answers from memory as it was, or as it might be."""

from datetime import datetime
from pathlib import Path

from veche_consumers.cli.answering import Answer
from veche_consumers.cli.memory.files import read_memories
from veche_consumers.cli.memory.session import point_in_time
from veche_consumers.cli.output import describe
from veche_consumers.cli.sandboxing import sandbox_of
from veche_consumers.runtime import Runtime
from veche_pipeline.memory.write.admission import admit
from veche_pipeline.memory.write.write_policy import secret_in
from veche_pipeline.steps.outcomes import rejection
from veche_pipeline.teams.team import Team
from veche_schemas.errors import CannotStart, Invalid
from veche_schemas.v1.memory_pb2 import MEMORY_STATUS_ACTIVE, Memory
from veche_schemas.v1.result_pb2 import Result
from veche_schemas.v1.task_pb2 import Task


def in_sandbox(runtime: Runtime, team: Team, as_of: str | None, memories: Path | None) -> Answer:
    """The supposed memories are in the vocabulary of `team`."""
    sandbox = sandbox_of(runtime, _supposed(memories, team, runtime.clock()) if memories else ())
    history = runtime.memory.history

    async def answer(task: Task) -> Result:
        revision, at = (None, None) if as_of is None else await point_in_time(history, task.tenant, as_of)
        try:
            deciding = await runtime.teams.current(await sandbox.team_named_by(task))
        except Invalid as invalid:
            return rejection(task, invalid.error)
        return await sandbox.answer(task, deciding, revision=revision, at=at or runtime.clock())

    return answer


def _supposed(path: Path, team: Team, now: datetime) -> list[Memory]:
    supposed = []
    for number, read in enumerate(read_memories(path, {}), 1):
        read.memory.id = read.memory.id or f"extra-{number}"
        try:
            if read.error:
                raise Invalid(read.error.message, field=read.error.field)
            memory = admit(read.memory, team=team, sent_at=now).memory
            if secret := secret_in(memory):
                raise Invalid(secret)
        except Invalid as invalid:
            invalid.error.line = read.line
            raise CannotStart(f"{path}: {describe(invalid.error)}") from None
        memory.status = MEMORY_STATUS_ACTIVE
        supposed.append(memory)
    return supposed
