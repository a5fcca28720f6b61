"""Spoils a finished run in every way that the checker counts, to show that each count can fail."""

import json
import time

from tests.faults import orders
from tests.faults.progress import wait_for_quiet
from tests.faults.quiet import Period, Timing
from tests.faults.repeats import Freeze
from tests.faults.workload import ERASED_WORD, mark
from veche_schemas.v1.critique_pb2 import Critique
from veche_schemas.v1.result_pb2 import STATUS_ANSWERED, Result

# One task's episode becomes another's second.
_MOVE_EPISODE = """
    WITH two AS (SELECT id, task_id FROM memories WHERE tenant = 'acme' AND task_episode AND id IS NOT NULL LIMIT 2)
    UPDATE memories SET task_id = (SELECT min(task_id) FROM two)
    WHERE tenant = 'acme' AND id IN (SELECT id FROM two)
"""
# Each row's first version comes last, and is in force.
_ROLL_ROWS_BACK = """
    UPDATE memories SET position = 1000000, status = 1
    WHERE standing AND position = 1 AND thread IN (SELECT thread FROM memories WHERE position = 2)
"""


async def plant_one_of_each(run):
    await _spoil_delivery(run.load, run.deployment, run.pool)
    await _spoil_inputs(run.load, run.deployment, run.pool)
    now = time.time()
    run.requests += [
        each._replace(serial=len(run.requests) + each.serial, arrived_at=now, read_at=now) for each in run.requests
    ]
    run.freezes += [Freeze(sender, ended_at=now) for sender in {each.sender for each in run.requests}]
    run.periods.append(Period("planted", now, is_outage=False))
    run.timings.append(Timing("slow", now, now + 3600, answered=False))
    run.probes.append(None)
    await run.deployment.produce(orders.EVENTS, b"unread")
    run.left_undone = await wait_for_quiet(run.deployment, run.pool, orders.EVENTS, orders.CHANGES, still_seconds=1)


async def _spoil_delivery(load, deployment, pool):
    load.tasks |= {("acme", name) for name in ("unanswered", "failed", "twice")}
    load.commands.add(("acme", "unanswered"))
    load.writes.add(("acme", "lost"))
    load.poisoned(load.topics.tasks, b"")
    load.mistakes.add(("acme", "accepted"))
    failed = Result(tenant="acme", task_id="failed", error={"message": "Late."})
    accepted = Result(tenant="acme", task_id="accepted", status=STATUS_ANSWERED)
    copies = [
        Result(tenant="acme", task_id="twice", status=STATUS_ANSWERED, answer=text) for text in ("", mark("globex"))
    ]
    await deployment.produce(load.topics.results, failed, accepted, *copies)
    critiques = [Critique(tenant="acme", task_id="twice", objections=[{"detail": text}]) for text in "ab"]
    await deployment.produce(load.topics.critiques, *critiques)
    await pool.execute(_MOVE_EPISODE)
    await pool.execute("INSERT INTO journal VALUES ('acme', 'twice', 'critic', 0, 0, 'key', $1)", ERASED_WORD.encode())


async def _spoil_inputs(load, deployment, pool):
    load.events |= {("acme", "unanswered-order"), ("acme", "order")}
    load.verdicts["acme", "order"] = "refer"
    reply = {"tenant": "acme", "task_id": "order", "output": {"verdict": "accept"}}
    await deployment.produce(orders.REPLIES, *(json.dumps(reply | {"answer": text}).encode() for text in "ab"))
    await pool.execute(_ROLL_ROWS_BACK)
