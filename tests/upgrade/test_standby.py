"""A new worker leaves the work to those of the release until the last has stopped. rolling.py uses real ones."""

from contextlib import asynccontextmanager

from aiokafka import AIOKafkaConsumer

from tests.support.samples import ticket
from tests.support.two_teams import team_folder
from veche_consumers.kafka.standby import incompatible_workers
from veche_pipeline.database.pool import connect
from veche_schemas.v1.result_pb2 import STATUS_ANSWERED, Result


@asynccontextmanager
async def critic_of_the_release(deployment):
    """As Kafka sees one."""
    topic = deployment.topics.role("critic")
    async with AIOKafkaConsumer(topic, bootstrap_servers=deployment.kafka, group_id=topic, client_id="veche"):
        yield


async def test_a_new_worker_is_ready_but_takes_nothing_and_activates_nothing_until_the_old_have_left(deployment):
    await deployment.set_up()
    await deployment.produce(deployment.topics.tasks, ticket())
    async with critic_of_the_release(deployment):
        stopped, staying = deployment.spawn(), deployment.spawn()
        await stopped.ready()
        assert await stopped.end() == 0
        await staying.ready()
        async with connect(deployment.dsn, connections=1) as pool:
            assert await pool.fetchval("SELECT count(*) FROM activations") == 0
        assert await deployment.count(deployment.topics.results) == 0
    (result,) = await deployment.messages(deployment.topics.results, Result, at_least=1)
    assert result.status == STATUS_ANSWERED
    assert "standing by" in staying.log.read_text()
    assert await incompatible_workers(deployment.settings()) == set()


async def test_a_worker_that_could_not_start_never_stands_by(deployment, tmp_path):
    folder = team_folder(tmp_path / "broken", "broken")
    (tmp_path / "broken/rule-tests.yaml").write_text("wrong: {given: 'amount(c, 900)', output: {verdict: pay}}")
    await deployment.set_up(teams=f"broken={folder}")
    async with critic_of_the_release(deployment):
        done = await deployment.command("worker")
    assert (done.returncode, "rule-tests.yaml" in done.stderr, "standing by" in done.stderr) == (2, True, False)
