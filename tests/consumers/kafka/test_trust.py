"""What a topic lets its writers claim, and where answers may go."""

from tests.support.deployment import until
from tests.support.samples import question, ticket
from veche_consumers.database import open_database
from veche_pipeline.memory.store.history import History
from veche_schemas.enums import short_name
from veche_schemas.json_form import from_dict
from veche_schemas.v1.critique_pb2 import Critique
from veche_schemas.v1.error_pb2 import ERROR_CODE_FORBIDDEN
from veche_schemas.v1.memory_command_pb2 import MemoryCommand, MemoryEvent
from veche_schemas.v1.result_pb2 import Result
from veche_schemas.v1.task_command_pb2 import Feedback, TaskCommand
from veche_schemas.v1.task_pb2 import Task


def remembering(id, source):
    memory = {"tenant": "acme", "user": "ana", "kind": "fact", "source": source, "text": "The gate code is blue."}
    return from_dict({"id": id, "tenant": "acme", "add": {"memories": [memory]}}, MemoryCommand)


async def test_a_tenants_topics_bind_it_whatever_the_message_says(deployment):
    await deployment.set_up(tenant_topics="globex,initech:operator:facts")
    shared, own, trusted = deployment.topics, deployment.topics.of("globex"), deployment.topics.of("initech")
    await deployment.produce(own.tasks, question(tenant="acme"), ticket("facts", tenant="acme"))
    await deployment.produce(trusted.tasks, ticket(tenant="acme"))
    await deployment.produce(own.memory_commands, remembering("honest", "user"), remembering("bold", "operator"))
    async with deployment.worker() as worker:
        results = {each.task_id: each for each in await deployment.messages(own.results, Result, at_least=2)}
        (ruled,) = await deployment.messages(trusted.results, Result, at_least=1)
        events = {
            each.command_id: each for each in await deployment.messages(own.memory_events, MemoryEvent, at_least=3)
        }
        tenants = await worker.runtime.pool.fetch("SELECT tenant FROM tasks UNION SELECT tenant FROM memories")

    assert {row["tenant"] for row in tenants} == {"globex", "initech"}
    assert (results["t1"].tenant, short_name(results["t1"], "status")) == ("globex", "answered")
    assert (results["facts"].error.code, results["facts"].error.field) == (ERROR_CODE_FORBIDDEN, "facts")
    assert "high" in ruled.answer
    assert events["bold"].error.code == ERROR_CODE_FORBIDDEN
    assert len(await deployment.messages(own.critiques, Critique)) == 1
    assert not await deployment.records(shared.results) + await deployment.records(shared.critiques)


async def test_a_users_topic_cannot_undo_what_an_operator_said(deployment):
    await deployment.set_up(tenant_topics="acme")
    hours = {"user": "ana", "kind": "fact", "text": "The depot opens at six."}
    ruled, echoed = hours | {"id": "ruled", "source": "operator"}, hours | {"id": "echo", "source": "user"}
    own = hours | {"id": "own", "source": "user", "text": "Ana rows."}

    def command(**action):
        return from_dict({"tenant": "acme", "actor": "ana"} | action, MemoryCommand)

    async with deployment.worker() as worker, deployment.client() as trusted, deployment.client(tenant="acme") as user:
        history = worker.runtime.memory.history
        await trusted.execute(command(add={"memories": [ruled]}))
        await user.execute(command(add={"memories": [echoed, own]}))
        before = await history.memory("acme", "ruled")
        for action, field in [
            ({"erase": {"whole_tenant": True}}, "erase"),
            ({"erase": {"memory_id": "ruled"}}, "erase.memory_id"),
            ({"erase": {"memory_id": "echo"}}, "erase.memory_id"),
            ({"feedback": {"ids": ["own", "ruled"]}}, "feedback.ids[1]"),
            ({"retract": {"id": "ruled"}}, "retract"),
            ({"revert": {}}, "revert"),
        ]:
            error = (await user.execute(command(**action))).error
            assert (error.code, error.field) == (ERROR_CODE_FORBIDDEN, field)
        assert (await user.submit(question("closing", follows="t0"))).error.field == "follows"

        result = await user.submit(Task(id="t1", user="ana", question="When does the depot open?"))
        assert result.claims[0].evidence[0].ref == "ruled"
        await deployment.produce(
            deployment.topics.of("acme").task_commands, TaskCommand(task_id="t1", feedback=Feedback(correct=False))
        )
        await until(lambda: worker.runtime.pool.fetchval("SELECT count(*) FROM feedback"))
        assert (await user.execute(command(erase={"memory_id": "own"}))).erasure.memories == 1
    async with open_database(deployment.settings()) as pool:
        assert await History(pool).memory("acme", "ruled") == before


async def test_a_reply_topic_must_be_on_the_allow_list(deployment):
    topics, replies = deployment.topics, f"{deployment.prefix}.replies"
    await deployment.set_up(reply_topics=replies, tenant_topics="globex")
    await deployment.produce(
        topics.tasks, ticket("listed", reply_topic=replies), ticket("not", reply_topic=topics.dead)
    )
    await deployment.produce(topics.of("globex").tasks, question("tenant", reply_topic=replies))
    async with deployment.worker(["intake"]):
        (listed,) = await deployment.messages(replies, Result, at_least=1)
        (refused,) = await deployment.messages(topics.results, Result, at_least=1)
        (tenants,) = await deployment.messages(topics.of("globex").results, Result, at_least=1)

    assert (listed.task_id, short_name(listed, "status")) == ("listed", "answered")
    assert refused.error.field == tenants.error.field == "reply_topic"
    assert not await deployment.records(topics.dead)


async def test_a_message_from_before_an_erasure_brings_nothing_back(deployment):
    topics = (await deployment.set_up()).topics
    await deployment.produce(topics.tasks, question(user="ana"))
    async with deployment.worker(["memory"]), deployment.client() as client:
        await client.execute(from_dict({"tenant": "acme", "actor": "ana", "erase": {"user": "ana"}}, MemoryCommand))
    async with deployment.worker() as worker:
        (result,) = await deployment.messages(topics.results, Result, at_least=1)
        assert b"depot" not in (await worker.runtime.tasks.trace("acme", "t1")).SerializeToString()
    assert short_name(result, "status") == "erased"
