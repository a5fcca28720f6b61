"""Upgrades from the last release under load, as the chart does it, and counts what went wrong.

It needs that release installed, so it is no part of the suite:

    VECHE_TEST_RELEASE=/path/to/its/bin/veche pytest -s tests/upgrade/rolling.py
"""

import asyncio
import itertools
import os
import signal
import subprocess
import time
from collections import Counter, defaultdict

import pytest

from tests.support.deployment import WorkerProcess, until
from tests.support.samples import ticket, two_hop
from tests.support.scripted_model import scripted_model
from tools.ports import free_port
from veche_schemas.v1.result_pb2 import STATUS_ANSWERED, Result

_SECONDS_BETWEEN_STAGES = 6


def spawn_release(deployment):
    port, log = free_port(), deployment.folder / f"release-{len(deployment.processes)}.log"
    command, environment = [os.environ["VECHE_TEST_RELEASE"], "worker"], deployment.environment(metrics_port=port)
    with log.open("w") as output:
        deployment.processes.append(WorkerProcess(subprocess.Popen(command, env=environment, stderr=output), port, log))
    return deployment.processes[-1]


async def send(deployment, sent):
    """Four rules tasks and one team task a second, until it is cancelled."""
    async with deployment.client() as client:
        for number in itertools.count():
            task = two_hop(number)[0] if number % 5 == 0 else ticket(f"t{number}")
            sent[task.id] = time.time()
            await asyncio.shield(client.send(task))
            await asyncio.sleep(0.2)


async def upgrade(deployment, old):
    """The setup job, and then each new pod must be ready before an old one is stopped."""
    assert (await deployment.command("setup")).returncode == 0
    for worker in old:
        await asyncio.sleep(_SECONDS_BETWEEN_STAGES)
        await deployment.spawn().ready()
        await asyncio.sleep(_SECONDS_BETWEEN_STAGES)
        assert await worker.end(signal.SIGTERM) == 0, worker.log.read_text()[-3000:]


async def count(deployment, sent, model):
    async def all_arrived():
        return {each.task_id for each in await deployment.messages(deployment.topics.results, Result)} >= {*sent}

    await until(all_arrived, 300)
    copies, waits = defaultdict(set), {}
    for record in await deployment.records(deployment.topics.results):
        task_id = Result.FromString(record.value).task_id
        copies[task_id].add(record.value)
        waits.setdefault(task_id, record.timestamp / 1000 - sent[task_id])
    results = [Result.FromString(min(each)) for each in copies.values()]
    wrong = [each for each in results if each.status != STATUS_ANSWERED or not each.answer]
    print(f"\n{len(sent)} tasks, {len(model.calls)} model calls. The longest wait was {max(waits.values()):.0f} s.")
    print("By team version:", dict(Counter(each.team_version for each in results)))
    print("Errors:", dict(Counter(each.error.message for each in wrong)))
    return {
        "not answered": len(wrong),
        "with results that differ": sum(len(each) > 1 for each in copies.values()),
        "dead letters": await deployment.count(deployment.topics.dead),
        "model calls beyond those in the results": len(model.calls) - sum(each.usage.model_calls for each in results),
    }


@pytest.mark.timeout(900)
async def test_a_rolling_upgrade_loses_nothing(deployment):
    async with scripted_model(delay=1) as model:
        small_models = dict.fromkeys(("nli", "reranker", "reader"), "false")
        deployment.options |= {"model": "scripted", "model_url": model.url, "partitions": 4, **small_models}
        setup = [os.environ["VECHE_TEST_RELEASE"], "setup"]
        await asyncio.to_thread(subprocess.run, setup, env=deployment.environment(), check=True)
        old = await asyncio.gather(*(spawn_release(deployment).ready() for _ in range(2)))
        sending = asyncio.create_task(send(deployment, sent := {}))
        await asyncio.sleep(_SECONDS_BETWEEN_STAGES)
        await upgrade(deployment, old)
        await asyncio.sleep(3 * _SECONDS_BETWEEN_STAGES)
        sending.cancel()
        counts = await count(deployment, sent, model)
    assert counts == dict.fromkeys(counts, 0)
