"""Delivering a task's messages by hand."""

from veche_pipeline.flow.arrival import Arrival
from veche_schemas.enums import short_name
from veche_schemas.json_form import from_dict
from veche_schemas.v1.memory_command_pb2 import MemoryCommand
from veche_schemas.v1.result_pb2 import Result


async def accept(runtime, task):
    return await runtime.acceptor.accept(Arrival(task, runtime.clock()))


async def admit(runtime, task):
    await runtime.starter.look()
    return await runtime.admitter.admit(Arrival(task, runtime.clock()))


def waits(dispatch):
    return not (dispatch.result or dispatch.envelopes)


async def started(runtime):
    """What one look at the waiting tasks publishes, by the task's id."""
    published, errors = {}, []

    async def publish(dispatch):
        published[dispatch.task_id] = dispatch

    await runtime.starter.start_some(publish, errors.append)
    await runtime.starter.finish(60)
    assert not errors
    return published


def result_of(dispatch):
    return Result.FromString(dispatch.result)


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
    return short_name(result_of(dispatch), "status")


async def expire_leases(runtime):
    await runtime.pool.execute("UPDATE steps SET lease_until = '-infinity'")


async def execute(runtime, **action):
    command = from_dict({"id": next(iter(action)), "tenant": "acme", "actor": "ana"} | action, MemoryCommand)
    await runtime.memory.commands.execute(command, team=await runtime.teams.current(), sent_at=runtime.clock())


async def says(value):
    return value
