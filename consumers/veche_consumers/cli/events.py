"""A file of an input's events, as the tasks that the input makes of them."""

from pathlib import Path

from veche_consumers.cli.answering import Entry
from veche_pipeline.formats.decoding import Decoded
from veche_pipeline.formats.event_files import read_events
from veche_pipeline.formats.registry import Registry
from veche_pipeline.teams.inputs.mapping import Input, InvalidEvent
from veche_pipeline.teams.team import Team
from veche_schemas.errors import CannotStart, Invalid
from veche_schemas.v1.result_pb2 import STATUS_INVALID, Result
from veche_schemas.v1.task_pb2 import Task

_COMMANDS = {"task": "veche run", "memory": "veche memory add"}


def chosen_input(team: Team, name: str, *, into: str) -> Input:
    """What `--input` names, for the command that serves inputs `into` a task or memory. Raises CannotStart."""
    try:
        found = team.input(name)
    except Invalid as invalid:
        raise CannotStart(f"{invalid.error.message} This team is {team.name}, and --team chooses another.") from None
    if (other := found.config.into) != into:
        raise CannotStart(f"The input {name} has `into: {other}`. Use `{_COMMANDS[other]} FILE --input {name}`.")
    return found


async def read_event_tasks(path: Path, input_: Input, registry: Registry | None) -> list[Entry]:
    events = read_events(path, input_.decoder, registry)
    return [(line, _task_or_rejection(input_, read)) async for line, read in events]


def _task_or_rejection(input_: Input, read: Decoded | Invalid) -> Task | Result:
    if isinstance(read, Invalid):
        return Result(status=STATUS_INVALID, error=read.error)
    try:
        return input_.task(read.event)
    except InvalidEvent as invalid:
        return Result(task_id=invalid.id, tenant=invalid.tenant, status=STATUS_INVALID, error=invalid.error)
