"""The promises that hold whichever transport drives the roles."""

import asyncio
from dataclasses import dataclass

import pytest

from tests.support.deployment import until
from tests.support.samples import question, task, ticket, two_hop
from veche_consumers.embedded import Runner
from veche_schemas.enums import short_name
from veche_schemas.json_form import from_dict
from veche_schemas.v1.error_pb2 import ERROR_CODE_DEADLINE, ERROR_CODE_ID_REUSED
from veche_schemas.v1.memory_command_pb2 import MemoryCommand


@dataclass
class Door:
    answer: object
    execute: object
    runtime: object

    async def command(self, **fields):
        return await self.execute(from_dict({"tenant": "acme", "actor": "test"} | fields, MemoryCommand))


@pytest.fixture(params=["embedded", "kafka"])
def transport(request):
    return request.getfixturevalue("runtime" if request.param == "embedded" else "deployment")


@pytest.fixture
async def door(transport, clock):
    if hasattr(transport, "set_up"):
        async with (await transport.set_up()).worker() as worker, transport.client() as client:
            yield Door(client.submit, client.execute, worker.runtime)
        return

    async def execute(command):
        team = await transport.teams.current()
        event = await transport.memory.commands.execute(command, team=team, sent_at=clock())
        clock.advance(seconds=1)
        return event

    yield Door(Runner(transport).answer, execute, transport)


async def test_each_route_ends_in_a_result_with_its_grounds(door):
    team_task, town = two_hop(3)
    rules, single, team = await asyncio.gather(*map(door.answer, [ticket("r"), question("s"), team_task]))

    assert [short_name(result, "route") for result in (rules, single, team)] == ["rules", "single", "team"]
    (answer,) = rules.conclusions[0].answers
    assert (dict(answer.bindings), answer.proof[-1].rule) == ({"p": "high"}, "urgent-priority")
    assert (single.claims[0].evidence[0].ref, single.claims[0].evidence[0].quote) == (
        "hours",
        "The depot opens at six.",
    )
    assert town in team.answer


async def test_the_same_task_gives_the_stored_result_and_one_episode(door):
    first, twin = await asyncio.gather(door.answer(question()), door.answer(question()))
    later = await door.answer(question())
    other = await door.answer(question(question="Where is the parking?"))

    assert first == twin == later
    assert (short_name(other, "status"), other.error.code) == ("invalid", ERROR_CODE_ID_REUSED)
    assert await door.answer(question()) == first
    await until(lambda: door.runtime.pool.fetchval("SELECT due_at IS NULL FROM tasks"))
    assert await door.runtime.pool.fetchval("SELECT count(*) FROM memory_changes") == 1


async def test_a_rejected_task_names_its_field_and_leaves_its_id_free(door):
    misspelt = await door.answer(ticket(facts=[{"subject": "t", "predicate": "raisedBi", "object": "c7"}]))
    empty = await door.answer(task())

    assert (short_name(misspelt, "status"), misspelt.error.field) == ("invalid", "facts[0].predicate")
    assert "raisedBy" in misspelt.error.message
    assert (short_name(empty, "status"), empty.error.field) == ("invalid", "question")
    assert short_name(await door.answer(ticket()), "status") == "answered"


async def test_a_task_past_its_deadline_is_escalated(door):
    result = await door.answer(question(deadline="2020-01-01"))
    assert (short_name(result, "status"), result.error.code) == ("escalated", ERROR_CODE_DEADLINE)


async def test_a_secret_is_never_stored(door):
    text = "The depot opens at six. Its database is postgres://admin:Zq8vN3xLk29p@db.example.org/app"
    await door.answer(question(documents=[{"text": text}]))
    assert b"Zq8vN3xLk29p" not in (await door.runtime.tasks.trace("acme", "t1")).SerializeToString()


async def test_a_task_sees_the_memory_written_before_it_until_that_is_erased(door):
    memory = {"kind": "fact", "source": "user", "user": "ana", "text": "Ana's locker holds quinces."}
    asked = {"question": "What does Ana's locker hold?"}
    await door.command(id="add", add={"memories": [memory]})

    assert "quinces" in (await door.answer(task(user="ana", **asked))).answer
    assert short_name(await door.answer(task(id="t2", user="bo", **asked)), "status") == "abstained"
    assert short_name(await door.answer(task(tenant="other", user="ana", **asked)), "status") == "abstained"

    assert (await door.command(id="erase", erase={"user": "ana"})).erasure.tasks == 1
    erased = await door.answer(task(user="ana", **asked))
    assert (short_name(erased, "status"), erased.answer) == ("erased", "")
    assert short_name(await door.answer(question("t3", user="ana")), "status") == "answered"
