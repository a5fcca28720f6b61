"""Tasks that are stored in one statement fare as each would alone."""

import asyncio

from tests.pipeline.flow.by_hand import accept, status
from tests.support.samples import ticket
from veche_pipeline.flow.arrival import Arrival
from veche_pipeline.ledger.erasure import hold_tasks
from veche_schemas.enums import short_name
from veche_schemas.json_form import from_dict
from veche_schemas.v1.memory_command_pb2 import MemoryCommand
from veche_schemas.v1.result_pb2 import Result


async def test_a_batch_may_hold_twins_a_reused_id_an_erased_user_and_another_tenants_same_id(runtime, clock):
    sent_at = clock()
    earlier = await runtime.acceptor.accept(Arrival(ticket("old"), sent_at))
    clock.advance(seconds=1)
    erasure = from_dict({"tenant": "acme", "id": "e", "actor": "test", "erase": {"user": "ana"}}, MemoryCommand)
    await runtime.memory.commands.execute(erasure, team=await runtime.teams.current(), sent_at=clock())
    tasks = (
        ticket("a"),
        ticket("a"),
        ticket("a", user="bo"),
        ticket("b", user="ana"),
        ticket("a", tenant="other"),
        ticket("old"),
    )

    sent = await asyncio.gather(*(runtime.acceptor.accept(Arrival(each, sent_at)) for each in tasks))

    statuses = [short_name(Result.FromString(each.result), "status") for each in sent]
    assert statuses == ["answered", "answered", "invalid", "erased", "answered", "answered"]
    assert [each.resumed for each in sent] == [False, True, False, True, False, True]
    assert (sent[1].result, sent[5].result) == (sent[0].result, earlier.result)
    counted = await runtime.pool.fetch("SELECT tenant, sum(tasks) FROM usage GROUP BY tenant")
    assert dict(counted) == {"acme": 2, "other": 1}


async def test_one_tenants_erasure_holds_up_no_new_task_of_another(runtime):
    async with runtime.pool.acquire() as connection, connection.transaction():
        await hold_tasks(connection, "acme")
        own, other = (asyncio.create_task(accept(runtime, ticket(tenant=each))) for each in ("acme", "globex"))
        assert status(await asyncio.wait_for(other, 20)) == "answered"
        assert not own.done()
    assert status(await own) == "answered"
