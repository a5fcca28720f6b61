"""One run: start everything, send the workload while breaking things, wait for quiet, and check."""

import asyncio
import random
import time
from contextlib import AsyncExitStack
from pathlib import Path

from tests.faults.chaos import LEASE_SECONDS, SESSION_SECONDS, Chaos, schedule
from tests.faults.checker import check
from tests.faults.index import stand_in_index
from tests.faults.model import FickleModel
from tests.faults.workload import BOUND_TENANT, make_workload
from tests.support.deployment import Deployment
from tests.support.scripted_model import scripted_model
from tools.kafka.broker import Broker
from veche_consumers.kafka.topics import topic_names
from veche_pipeline.core.retry import retry
from veche_pipeline.core.roles import STEP_ROLES
from veche_pipeline.database.embedded import embedded_postgres
from veche_pipeline.database.migrate import migrate
from veche_pipeline.database.pool import connect
from veche_schemas.producer import Outgoing, open_producer, send

WORKERS = 3
SETTINGS = {
    "team": "support",
    "partitions": 6,
    "lease_seconds": LEASE_SECONDS,
    "session_seconds": SESSION_SECONDS,
    "sweep_seconds": 1,
    "tenant_topics": f"{BOUND_TENANT}:operator:facts",
    # The faults are in delivery, and these two would only make the run longer.
    "reranker": False,
    "reader": False,
    "nli": False,
}
_BURST = 20
_QUIET_SECONDS = 120


async def run(folder, *, size, seed, rounds, ledger=True, say=print, check=check):
    """Returns what the checker saw, and its counts of faults."""
    chance = random.Random(seed)
    async with AsyncExitStack() as stack:
        broker = stack.enter_context(Broker(folder / "kafka"))
        pool, dsn = await start_database(stack, folder / "postgres", ledger)
        model = FickleModel(random.Random(seed))
        endpoint = await stack.enter_async_context(scripted_model(model, keeps_calls=False, delay=0.2))
        deployment = await Deployment(broker.address, dsn, folder).set_up(**SETTINGS)
        settings = deployment.settings()
        index = await stack.enter_async_context(stand_in_index())
        deployment.options |= {"model_url": endpoint.url, "model": "fickle", "qdrant": index.url}
        stack.callback(deployment.kill_processes)
        chaos = Chaos(deployment, broker, folder / "postgres", model, index, chance)
        await asyncio.gather(*(chaos.add_worker() for _ in range(WORKERS)))

        load, blows = make_workload(deployment.topics, size=size, seed=seed), [*schedule(chance, rounds)]
        producer = await stack.enter_async_context(open_producer(settings))
        share = -(-len(load.messages) // max(1, len(blows)))
        for number, fault in enumerate(blows or [None]):
            sending = asyncio.create_task(trickle(producer, load.messages[number * share : (number + 1) * share]))
            if fault:
                await asyncio.sleep(chance.uniform(0.3, 1))
                say(f"fault {number + 1} of {len(blows)}: {fault.__name__.replace('_', ' ')}")
                await fault(chaos)
            await sending
        say("waiting for the workers to finish")
        left = await wait_for_quiet(deployment, settings, pool)
        for worker in chaos.workers:
            assert await worker.end() == 0, worker.log.read_text()[-3000:]
        seen, faults = await check(load, deployment, pool, model)
        return seen | {"requests that the index refused": index.refusals}, faults | {"work left undone": left}


async def start_database(stack, folder, ledger=True):
    async with embedded_postgres(folder) as dsn, connect(dsn) as pool:
        await migrate(pool)
        await pool.execute("ALTER SYSTEM SET track_commit_timestamp = on")
        if not ledger:
            await pool.execute(Path(__file__).with_name("without_ledger.sql").read_text())
    dsn = await stack.enter_async_context(embedded_postgres(folder))
    return await stack.enter_async_context(connect(dsn)), dsn


async def trickle(producer, messages):
    for start in range(0, len(messages), _BURST):
        now = int(1000 * time.time())
        burst = messages[start : start + _BURST]
        await send(producer, *(Outgoing(topic, value, key, timestamp_ms=now) for topic, key, value in burst))
        await asyncio.sleep(0.1)


async def wait_for_quiet(deployment, settings, pool):
    """Until every message is committed and the ledger has nothing due, or nothing moves. Returns what is left."""
    read = [name for name in topic_names(settings) if name.endswith((".tasks", ".commands")) or ".role." in name]
    due = """SELECT (SELECT count(*) FROM tasks WHERE due_at IS NOT NULL)
                  + (SELECT count(*) FROM memory_commands WHERE NOT published)"""
    left, moved_at = None, time.monotonic()
    while left != (0, 0) and time.monotonic() - moved_at < _QUIET_SECONDS:
        await asyncio.sleep(1)
        offsets = [await deployment.committed(role) for role in ("intake", "commands", "memory", *STEP_ROLES)]
        lag = await deployment.count(*read) - sum(sum(each.values()) for each in offsets)
        if left != (left := (lag, await retry(lambda: pool.fetchval(due)))):
            moved_at = time.monotonic()
    return sum(left)
