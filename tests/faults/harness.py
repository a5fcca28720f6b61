"""One run: start everything, send the workload while breaking things, wait for quiet, and check."""

import asyncio
import json
import os
import random
import time
from contextlib import AsyncExitStack

from tests.faults import orders
from tests.faults.chaos import LEASE_SECONDS, NO_OUTAGE, SESSION_SECONDS, Chaos, schedule
from tests.faults.checker import FinishedRun, check
from tests.faults.database import replicated_database
from tests.faults.index import stand_in_index
from tests.faults.model import fickle_model
from tests.faults.probing import Probes
from tests.faults.progress import wait_for_quiet
from tests.faults.quiet import ORDINARY, Period, start_quiet_tenant, stop_quiet_tenant
from tests.faults.traffic import make_traffic
from tests.faults.workload import BOUND_TENANT, QUIET, Workload
from tests.support.deployment import Deployment
from tools.kafka.cluster import Cluster
from veche_consumers.kafka.topics import create_topics
from veche_schemas.producer import open_producer, send

WORKERS = BROKERS = 3
SETTINGS = {
    "team": "support",
    "partitions": 6,
    "lease_seconds": LEASE_SECONDS,
    "session_seconds": SESSION_SECONDS,
    "sweep_seconds": 1,
    "tenant_topics": f"{BOUND_TENANT}:operator:facts",
    # The faults are in delivery, and these would only make the run longer.
    "reranker": False,
    "reader": False,
    "nli": False,
}
_BURST_SECONDS = 0.1


async def run(folder, *, size, seed, rounds, questions=0.25, rate=40, ledger=True, kinds=None, say=print, check=check):
    """Returns what the checker saw, and its counts of faults."""
    chance = random.Random(seed)
    async with AsyncExitStack() as stack:
        kafka = stack.enter_context(Cluster(folder / "kafka", BROKERS if rounds else 1))
        database, pool = await stack.enter_async_context(replicated_database(folder / "postgres", ledger=ledger))
        model = await stack.enter_async_context(fickle_model(random.Random(seed)))
        index = await stack.enter_async_context(stand_in_index())
        deployment = await Deployment(kafka.address, database.url, folder).set_up(**SETTINGS)
        await create_topics(deployment.settings(reply_topics=",".join(orders.TOPICS)))
        deployment.options |= {"model_url": model.url, "model": "fickle", "qdrant": index.url}
        deployment.options |= {"teams": f"{orders.TEAM}={orders.FOLDER}"}
        stack.callback(deployment.kill_processes)
        producer = await stack.enter_async_context(open_producer(deployment.settings()))

        load = Workload(deployment.topics, random.Random(seed))
        await send(producer, *orders.snapshot(load))
        messages = make_traffic(load, size=size, questions=questions)
        probes = Probes(load, producer, database)
        chaos = Chaos(deployment, kafka, database, model, index, load, producer, chance, probes, flood=size // 5)
        await asyncio.gather(*(chaos.add_worker() for _ in range(WORKERS)))
        await chaos.wait_for_recovery()

        periods, loads = [Period(ORDINARY, time.time(), is_outage=False)], []
        quiet = await start_quiet_tenant(deployment)
        stack.callback(lambda: quiet.returncode is None and quiet.kill())
        faults = [*schedule(chance, rounds, kinds)]
        share = -(-len(messages) // max(1, len(faults)))
        for number, fault in enumerate(faults or [None]):
            sending = asyncio.create_task(trickle(producer, messages[number * share : (number + 1) * share], rate))
            if fault:
                await asyncio.sleep(share / rate / 4 + chance.uniform(0.3, 1))
                await _strike(chaos, fault, periods)
                took = periods[-1].began_at - periods[-2].began_at
                say(f"fault {number + 1} of {len(faults)}: {periods[-2].name}, {took:.0f} s")
            await sending
            loads.append(os.getloadavg()[0])

        say("waiting for the workers to finish")
        timings = await stop_quiet_tenant(quiet)
        (folder / "quiet.json").write_text(json.dumps({"periods": periods, "timings": timings}))
        load.tasks |= {(QUIET, each.id) for each in timings}
        left = await wait_for_quiet(deployment, pool, orders.EVENTS, orders.CHANGES)
        for worker in chaos.workers:
            assert await worker.end() == 0, worker.log.read_text()[-3000:]
        seen, found = await check(
            FinishedRun(load, deployment, pool, model.requests, chaos.freezes, timings, periods, probes.seconds, left)
        )
        seen["requests that the index refused"] = index.refusals
        seen["the machine's load, mean and most"] = f"{sum(loads) / len(loads):.1f}, {max(loads):.1f}"
        return seen, found


async def _strike(chaos, fault, periods):
    is_outage = fault not in NO_OUTAGE
    periods.append(Period(fault.__name__.replace("_", " "), time.time(), is_outage))
    await fault(chaos)
    if is_outage:
        await chaos.wait_for_recovery()
    periods.append(periods[0]._replace(began_at=time.time()))


async def trickle(producer, messages, rate):
    """`rate` messages a second. After a hold-up it goes on at that rate, and does not make up for it."""
    size = max(1, round(rate * _BURST_SECONDS))
    for start in range(0, len(messages), size):
        now = int(1000 * time.time())
        burst = (each._replace(timestamp_ms=now) for each in messages[start : start + size])
        await asyncio.gather(send(producer, *burst), asyncio.sleep(_BURST_SECONDS))
