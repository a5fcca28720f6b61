"""Spoils a finished run in every way that the checker counts, to show that each count can fail."""

import time

from tests.faults.workload import ERASED_WORD, mark
from veche_schemas.v1.critique_pb2 import Critique
from veche_schemas.v1.result_pb2 import STATUS_ANSWERED, Result

# One task's episode becomes another's second.
_MOVE_EPISODE = """
    WITH two AS (SELECT id, task_id FROM memories WHERE tenant = 'acme' AND task_episode AND id IS NOT NULL LIMIT 2)
    UPDATE memories SET task_id = (SELECT min(task_id) FROM two)
    WHERE tenant = 'acme' AND id IN (SELECT id FROM two)
"""


async def plant_one_of_each(load, deployment, pool, model):
    load.tasks |= {("acme", name) for name in ("unanswered", "failed", "twice")}
    load.commands.add(("acme", "unanswered"))
    load.writes.add(("acme", "lost"))
    load.poison += 1
    failed = Result(tenant="acme", task_id="failed", error={"message": "Late."})
    copies = [
        Result(tenant="acme", task_id="twice", status=STATUS_ANSWERED, answer=text) for text in ("", mark("globex"))
    ]
    await deployment.produce(load.topics.results, failed, *copies)
    critiques = [Critique(tenant="acme", task_id="twice", objections=[{"detail": text}]) for text in "ab"]
    await deployment.produce(load.topics.critiques, *critiques)
    await pool.execute(_MOVE_EPISODE)
    await pool.execute("INSERT INTO journal VALUES ('acme', 'twice', 'critic', 0, 0, 'key', $1)", ERASED_WORD.encode())
    for askings in model.asked.values():
        askings.append((time.time(), 0))
