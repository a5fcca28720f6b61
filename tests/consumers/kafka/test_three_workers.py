import asyncio
import signal

from tests.support.deployment import fetch, until
from tests.support.postgres import create_database
from tests.support.samples import two_hop
from veche_consumers.embedded import Runner
from veche_consumers.runtime import open_runtime
from veche_consumers.settings import Settings
from veche_pipeline.database.pool import connect
from veche_schemas.v1.critique_pb2 import Critique
from veche_schemas.v1.result_pb2 import Result

TASKS = 500


async def test_three_workers_lose_one_midway_and_still_agree_with_the_embedded_runner(deployment, postgres_server):
    await deployment.set_up(team="research", lease_seconds=5, session_seconds=4, open_tasks=100, in_flight=32)
    tasks, towns = zip(*map(two_hop, range(TASKS)), strict=True)
    shares = [("intake", "planner", "critic"), ("specialist", "synthesis", "writeback"), ("specialist", "writeback")]
    first, _, doomed = await asyncio.gather(*(deployment.spawn(roles).ready() for roles in shares))

    async with deployment.client() as client, connect(deployment.dsn) as pool:
        answers = asyncio.gather(*map(client.submit, tasks))
        await until(lambda: pool.fetchval("SELECT count(*) > $1 FROM memories", TASKS // 2), 240)
        assert 'veche_steps_total{outcome="done",role="writeback"}' in (await fetch(doomed.port, "/metrics"))[1]
        await doomed.end(signal.SIGKILL)
        on_kafka = await answers
        await until(lambda: pool.fetchval("SELECT bool_and(due_at IS NULL) FROM tasks"))
        episodes = await pool.fetch("SELECT count(*) FROM memories JOIN memory_changes USING (id) GROUP BY task_id")
    assert await first.end() == 0

    settings = Settings(postgres=await create_database(postgres_server), data=deployment.folder)
    async with open_runtime(settings) as runtime:
        embedded = []
        for start in range(0, TASKS, 50):
            embedded += await asyncio.gather(*map(Runner(runtime).answer, tasks[start : start + 50]))

    for result in (*on_kafka, *embedded):
        result.context.revision = 0  # It counts the episodes written so far.
    assert on_kafka == embedded
    assert sum(town in result.answer for town, result in zip(towns, on_kafka, strict=True)) > 0.95 * TASKS
    assert [row["count"] for row in episodes] == [1] * TASKS
    # Any Kafka client can decode the public topics.
    results = await deployment.messages(deployment.topics.results, Result)
    critiques = await deployment.messages(deployment.topics.critiques, Critique)
    assert {each.task_id for each in results} == {each.task_id for each in critiques} == {task.id for task in tasks}
