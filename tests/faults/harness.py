"""One run: start everything, send the workload while breaking things, wait for quiet, and check."""

import asyncio
import random
import time
from contextlib import AsyncExitStack

from tests.faults.chaos import LEASE_SECONDS, SESSION_SECONDS, Chaos, schedule
from tests.faults.checker import check
from tests.faults.database import replicated_database
from tests.faults.index import stand_in_index
from tests.faults.model import FickleModel
from tests.faults.probing import Probes
from tests.faults.workload import BOUND_TENANT, make_workload
from tests.support.deployment import Deployment
from tests.support.scripted_model import scripted_model
from tools.kafka.cluster import Cluster
from veche_consumers.kafka.topics import topic_names
from veche_pipeline.core.retry import retry
from veche_pipeline.core.roles import STEP_ROLES
from veche_schemas.producer import Outgoing, open_producer, send

WORKERS = BROKERS = 3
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


async def run(folder, *, size, seed, rounds, ledger=True, kinds=None, say=print, check=check):
    """Returns what the checker saw, and its counts of faults."""
    chance = random.Random(seed)
    async with AsyncExitStack() as stack:
        kafka = stack.enter_context(Cluster(folder / "kafka", BROKERS if rounds else 1))
        database, pool = await stack.enter_async_context(replicated_database(folder / "postgres", ledger=ledger))
        model = FickleModel(random.Random(seed))
        endpoint = await stack.enter_async_context(scripted_model(model, keeps_calls=False, delay=0.2))
        deployment = await Deployment(kafka.address, database.url, folder).set_up(**SETTINGS)
        settings = deployment.settings()
        index = await stack.enter_async_context(stand_in_index())
        deployment.options |= {"model_url": endpoint.url, "model": "fickle", "qdrant": index.url}
        stack.callback(deployment.kill_processes)
        load, blows = make_workload(deployment.topics, size=size, seed=seed), [*schedule(chance, rounds, kinds)]
        producer = await stack.enter_async_context(open_producer(settings))
        probes = Probes(load, producer, database)
        chaos = Chaos(deployment, kafka, database, model, index, chance, probes)
        await asyncio.gather(*(chaos.add_worker() for _ in range(WORKERS)))

        planned = [*load.messages]  # Probes join the load, and are sent apart.
        share = -(-len(planned) // max(1, len(blows)))
        for number, fault in enumerate(blows or [None]):
            sending = asyncio.create_task(trickle(producer, planned[number * share : (number + 1) * share]))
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
        seen |= {
            "requests that the index refused": index.refusals,
            "seconds for new tasks to end during a fault": [each and round(each) for each in probes.seconds],
        }
        return seen, faults | {"work left undone": left, "faults that stopped the work": probes.seconds.count(None)}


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
