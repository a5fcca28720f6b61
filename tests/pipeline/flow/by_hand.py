"""Delivering a task's messages by hand."""

from veche_schemas.enums import short_name
from veche_schemas.json_form import from_dict
from veche_schemas.v1.memory_command_pb2 import MemoryCommand
from veche_schemas.v1.result_pb2 import Result


async def accept(runtime, task):
    return await runtime.acceptor.accept(task, sent_at=runtime.clock())


async def up_to(runtime, role, task):
    """Delivers messages until those for `role` come, and returns them."""
    envelopes = (await accept(runtime, task)).envelopes
    while envelopes[0].receiver != role:
        envelopes = [sent for each in envelopes for sent in (await runtime.stepper.advance(each)).envelopes]
    return envelopes


async def swept(runtime):
    published = []

    async def publish(dispatch):
        published.append(dispatch)

    await runtime.sweeper.sweep(publish)
    return published


def status(dispatch):
    return short_name(Result.FromString(dispatch.result), "status")


async def expire_leases(runtime):
    await runtime.pool.execute("UPDATE steps SET lease_until = '-infinity'")


async def execute(runtime, **action):
    command = from_dict({"id": next(iter(action)), "tenant": "acme", "actor": "ana"} | action, MemoryCommand)
    await runtime.memory.commands.execute(command, team=await runtime.teams.current(), sent_at=runtime.clock())


async def says(value):
    return value
