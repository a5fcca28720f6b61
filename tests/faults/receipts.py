"""Claims that share invoices reach three workers, which are killed meanwhile, as is the primary.

Each invoice must be paid once.
"""

import asyncio
import os
import random
import signal
from collections import Counter, defaultdict
from contextlib import AsyncExitStack
from unittest.mock import patch

from tests.faults.database import replicated_database
from tests.faults.harness import SETTINGS, WORKERS, trickle
from tests.faults.progress import wait_for_quiet
from tests.support.claims import QUESTION, claim, claims_team, verdict
from tests.support.deployment import Deployment, until
from tools.kafka.broker import Broker
from veche_consumers.cli.sandboxing import replayer_of
from veche_consumers.runtime import open_runtime
from veche_schemas.producer import Outgoing, open_producer
from veche_schemas.v1.memory_pb2 import Memory
from veche_schemas.v1.result_pb2 import Result

CLAIMS_FOR_AN_INVOICE = 10
_TENANT = "acme"
_ROUTES = ("", "single", "team")
_SENT_TWICE = 0.05


def make_claims(count, chance):
    """Those of one invoice follow each other, so that they meet on different workers and routes."""
    claims = []
    for n in range(count):
        # A task that ends at intake always comes first, so some invoices have only tasks that end later.
        (route,) = chance.choices(_ROUTES[n // CLAIMS_FOR_AN_INVOICE % 2 :])
        asked = QUESTION | {"route": route} if route else {}
        claims.append(claim(f"c{n}", f"I-{n // CLAIMS_FOR_AN_INVOICE}", user=f"u{chance.randrange(20)}", **asked))
    return claims


async def check(claims, deployment, pool):
    """Returns what was seen, and the faults. Every count of the faults must be zero."""
    copies = defaultdict(set)
    for record in await deployment.records(deployment.topics.results):
        copies[Result.FromString(record.value).task_id].add(record.value)
    verdicts = {id_: {verdict(Result.FromString(copy)) for copy in each} for id_, each in copies.items()}
    invoices = {each.id: each.facts[1].value.string_value for each in claims}
    paid = Counter((id_, invoices[id_]) for id_, found in verdicts.items() if "pay" in found)
    payments = Counter(invoice for _, invoice in paid)
    stored = [Memory.FromString(body) for (body,) in await pool.fetch("SELECT body FROM memories WHERE standing")]
    remembered = Counter((each.task_id, fact.value.string_value) for each in stored for fact in each.facts)
    seen = {
        "claims": len(claims),
        "invoices paid": len(payments),
        "claims paid after intake": sum(each.id in dict(paid.keys()) for each in claims if each.question),
        "claims' steps taken over": await pool.fetchval("SELECT count(*) FROM steps WHERE attempt > 1"),
    }
    return seen, {
        "claims without a verdict": sum(not verdicts.get(id_, set()) - {None} for id_ in invoices),
        "claims with differing results": sum(len(each) > 1 for each in copies.values()),
        "invoices paid twice": sum(count > 1 for count in payments.values()),
        "invoices never paid": len({*invoices.values()} - payments.keys()),
        "payments not remembered exactly once": ((paid - remembered) + (remembered - paid)).total(),
        "claims that replay differently": await _differing_replays(claims, deployment),
    }


async def _differing_replays(claims, deployment):
    """With the workers' settings, since the small models shape an answer's words."""
    with patch.dict(os.environ, deployment.environment()):
        async with open_runtime(deployment.settings()) as runtime:
            replayer = replayer_of(runtime)
            traces = [await runtime.tasks.trace(_TENANT, each.id) for each in claims]
            return sum([not (await replayer.replay(trace)).identical for trace in traces if trace])


async def plant_one_of_each(claims, deployment, pool):
    """Spoils a finished run in every way that `check` counts."""
    claims.append(claim("lost", "I-lost"))
    payment = {"output": {"verdict": "pay"}}
    results = [Result(tenant=_TENANT, task_id=each.id, **payment) for each in claims[:2]]
    await deployment.produce(deployment.topics.results, *results)
    await pool.execute("UPDATE tasks SET result = $1 WHERE id = $2", results[0].SerializeToString(), claims[0].id)


async def run(folder, *, count, kills, seed, say=print, check=check):
    chance = random.Random(seed)
    async with AsyncExitStack() as stack:
        broker = stack.enter_context(Broker(folder / "kafka"))
        database, pool = await stack.enter_async_context(replicated_database(folder / "postgres"))
        (team := folder / "claims").mkdir()
        for name, content in claims_team().files.items():
            (team / name).write_bytes(content)
        deployment = await Deployment(broker.address, database.url, folder).set_up(**SETTINGS | {"team": str(team)})
        stack.callback(deployment.kill_processes)
        workers = await asyncio.gather(*(deployment.spawn().ready() for _ in range(WORKERS)))

        claims = make_claims(count, chance)
        sent = [each for one in claims for each in [one] * (1 + (chance.random() < _SENT_TWICE))]
        messages = [Outgoing(deployment.topics.tasks, each.SerializeToString(), each.id.encode()) for each in sent]
        producer = await stack.enter_async_context(open_producer(deployment.settings()))
        share = -(-len(messages) // kills)
        for number in range(kills):
            sending = asyncio.create_task(trickle(producer, messages[number * share : (number + 1) * share], 200))
            await _kill_while_remembering(workers.pop(chance.randrange(WORKERS)), pool, sending)
            say(f"kill {number + 1} of {kills}")
            if number == kills // 2:
                say("fail postgres over")
                await asyncio.to_thread(database.primary.crash)
                await database.promote_standby()
            workers.append(await deployment.spawn().ready())
            await sending
        left = await wait_for_quiet(deployment, pool)
        for worker in workers:
            assert await worker.end() == 0, worker.log.read_text()[-3000:]
        seen, faults = await check(claims, deployment, pool)
        return seen, faults | {"claims left undone": left}


async def _kill_while_remembering(worker, pool, sending):
    """As soon as another payment is stored, when more are on their way."""
    payments = "SELECT count(*) FROM memories WHERE standing"
    before = await pool.fetchval(payments)

    async def is_time():
        return sending.done() or await pool.fetchval(payments) > before

    await until(is_time)
    await worker.end(signal.SIGKILL)
