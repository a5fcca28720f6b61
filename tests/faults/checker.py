"""Reads the topics and the tables after a run, and counts broken promises. It calls none of the workers' code."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass

from tests.faults import orders, quiet, repeats
from tests.faults.model import Request
from tests.faults.workload import BOUND_TENANT, ERASED_WORD, NEIGHBOURS, TENANTS, Workload, mark
from tests.support.deployment import Deployment
from veche_pipeline.database.pool import Pool
from veche_schemas.v1.critique_pb2 import Critique
from veche_schemas.v1.dead_letter_pb2 import DeadLetter
from veche_schemas.v1.envelope_pb2 import Outcome
from veche_schemas.v1.memory_command_pb2 import MemoryEvent
from veche_schemas.v1.result_pb2 import STATUS_CANCELLED, STATUS_ERASED, Result, Status

_MARKS = re.compile("|".join(map(mark, TENANTS + NEIGHBOURS)).encode())
_TEXT_COLUMNS = """
    SELECT table_name, column_name, data_type FROM information_schema.columns
    WHERE table_schema = 'public' AND data_type IN ('bytea', 'text')
      AND table_name IN (SELECT table_name FROM information_schema.tables WHERE table_type = 'BASE TABLE')
"""
_CHANGES_BUT_OF_ROWS = "SELECT tenant, id FROM memory_changes JOIN memories USING (tenant, id) WHERE NOT standing"
_WITHOUT_EPISODE = """
    SELECT count(*) FROM (
        SELECT tenant, task_id FROM steps s JOIN tasks t USING (tenant)
        WHERE t.id = task_id AND role = 'synthesis' AND status = 1
        EXCEPT SELECT tenant, task_id FROM memories WHERE task_episode
    ) AS missing
"""


@dataclass
class FinishedRun:
    load: Workload
    deployment: Deployment
    pool: Pool
    requests: list[Request]
    freezes: list[repeats.Freeze]
    timings: list[quiet.Timing]
    periods: list[quiet.Period]
    probes: list[float | None]
    left_undone: int


async def check(run):
    """Returns what was seen, and the faults. Every count of the faults must be zero."""
    load, deployment, pool = run.load, run.deployment, run.pool
    shared, own = load.topics, load.topics.of(BOUND_TENANT)
    results = [record for topic in (shared.results, own.results) for record in await deployment.records(topic)]
    copies = defaultdict(list)
    for record in results:
        result = Result.FromString(record.value)
        copies[result.tenant, result.task_id].append((record.value, result))
    replies, of_replies = await orders.check_replies(load, deployment)
    first = replies | {key: each[0][1] for key, each in copies.items()}
    critiques = [record for topic in (shared.critiques, own.critiques) for record in await deployment.records(topic)]
    events = await deployment.messages(shared.memory_events, MemoryEvent)
    letters = await deployment.messages(shared.dead, DeadLetter)
    memories = await pool.fetch("SELECT tenant, id, task_id, task_episode, body FROM memories WHERE id IS NOT NULL")
    calls = repeats.classify(run.requests, *await repeats.read_journal(pool), run.freezes)
    of_calls = {kind: calls.pop(kind) for kind in (repeats.Kind.ON_WAKING, repeats.Kind.REPEAT)}
    times, of_times = quiet.check_timings(run.timings, run.periods)

    seen = {
        "tasks": len(load.tasks),
        "events": len(load.events),
        "memory writes": len(load.writes),
        "changes of rows": load.changes,
        "invalid tasks and events": len(load.mistakes),
        "messages that cannot be answered": len(load.poison),
        "users erased": len(load.erased),
        **Counter(Status.Name(each.status).removeprefix("STATUS_").lower() for each in first.values()),
        "team versions used": len({each.team_version for each in first.values()} - {""}),
        "steps taken over": await pool.fetchval("SELECT count(*) FROM steps WHERE attempt > 1"),
        "rework rounds": await pool.fetchval("SELECT count(*) FROM steps WHERE role = 'critic' AND round > 0"),
        "results judged by feedback": await pool.fetchval("SELECT count(*) FROM feedback"),
        "model calls": len(run.requests),
        "the longest that a call waited to be read, ms": round(
            1000 * max((each.read_at - each.arrived_at for each in run.requests), default=0)
        ),
        **calls,
        "the longest wait for new tasks during a fault, s": round(max(filter(None, run.probes), default=0)),
        **times,
    }
    faults = {
        "tasks without a result": len(load.tasks - copies.keys()),
        "tasks that failed, ran out of time or ended unasked": sum(
            _is_wrong(key, each, load) for key, each in first.items() if key not in load.mistakes
        ),
        "differing copies of a result": sum(_differ(each) for key, each in copies.items() if key not in load.mistakes),
        **of_replies,
        "wrong verdicts of the second team": sum(
            dict(first[key].output.items()).get("verdict") != load.verdicts[key] for key in load.verdicts.keys() & first
        ),
        **await orders.check_table(load, pool),
        "commands without a receipt": len(load.commands - {(each.tenant, each.command_id) for each in events}),
        "lost memory writes": len(load.writes - {(row["tenant"], row["id"]) for row in memories}),
        "answers without their episode": await pool.fetchval(_WITHOUT_EPISODE),
        "critiques lost or differing": await _wrong_critiques(pool, critiques),
        "repeated memory writes": await _repeated_writes(load, pool, memories, copies),
        "items in the wrong tenant": _misplaced(load, results, critiques, memories)
        + len(replies.keys() - load.events - load.mistakes),
        "mistakes that got no error": sum(not first.get(key, Result()).HasField("error") for key in load.mistakes),
        "dead letters missing or uncalled for": len({each.key for each in letters} ^ load.poison),
        "erased text stored or returned": await _erased_text(pool, results),
        **of_calls,
        **of_times,
        "faults that stopped the work": run.probes.count(None),
        "work left undone": run.left_undone,
    }
    return seen, faults


def _is_wrong(key, result, load):
    """A deadline counts too, since that is how a task would end whose step was lost."""
    asked_for = {STATUS_CANCELLED: load.cancelled, STATUS_ERASED: load.erased}
    return result.HasField("error") or key not in asked_for.get(result.status, [key])


def _differ(copies):
    return len({value for value, result in copies if result.status != STATUS_ERASED}) > 1


async def _repeated_writes(load, pool, memories, copies):
    """A memory is written once, and changes once more for each judged result that quotes it. A task has one episode."""
    due = Counter((row["tenant"], row["id"]) for row in memories)
    for tenant, task_id in load.judged & copies.keys():
        claims = copies[tenant, task_id][0][1].claims
        due.update({(tenant, evidence.ref) for claim in claims for evidence in claim.evidence})
    logged = Counter(map(tuple, await pool.fetch(_CHANGES_BUT_OF_ROWS)))
    episodes = Counter((row["tenant"], row["task_id"]) for row in memories if row["task_episode"])
    return len(logged - due) + sum(count > 1 for count in episodes.values())


def _misplaced(load, results, critiques, memories):
    def foreign(tenant, content):
        return bool(set(_MARKS.findall(content)) - {mark(tenant).encode()})

    known = load.tasks | load.mistakes
    wrong = sum(foreign(row["tenant"], row["body"]) for row in memories)
    for records, kind, shared in ((results, Result, load.topics.results), (critiques, Critique, load.topics.critiques)):
        for record in records:
            message, on_own_topic = kind.FromString(record.value), record.topic != shared
            stray = (message.tenant, message.task_id) not in known
            wrong += stray or on_own_topic != (message.tenant == BOUND_TENANT) or foreign(message.tenant, record.value)
    return wrong


async def _wrong_critiques(pool, critiques):
    published = defaultdict(set)
    for record in critiques:
        critique = Critique.FromString(record.value)
        published[critique.tenant, critique.task_id, critique.round].add(record.value)
    wrong = sum(len(copies) > 1 for copies in published.values())
    for *key, outcome in await pool.fetch("SELECT tenant, task_id, round, outcome FROM steps WHERE role = 'critic'"):
        wrong += Outcome.FromString(outcome or b"").HasField("critique") and tuple(key) not in published
    return wrong


async def _erased_text(pool, results):
    """Rows that hold the word, and results that bring it back after their task was given as erased."""
    found = 0
    for table, column, kind in await pool.fetch(_TEXT_COLUMNS):
        word = ERASED_WORD.encode() if kind == "bytea" else ERASED_WORD
        found += await pool.fetchval(f'SELECT count(*) FROM {table} WHERE position($1 IN "{column}") > 0', word)
    erasures = defaultdict(list)
    for record in results:
        if Result.FromString(record.value).status == STATUS_ERASED:
            erasures[record.key].append(record)
    for record in results:
        found += ERASED_WORD.encode() in record.value and any(_precedes(each, record) for each in erasures[record.key])
    return found


def _precedes(first, second):
    """Added partitions move a key, and then only the times can be compared."""
    return first.offset < second.offset if first.partition == second.partition else first.timestamp < second.timestamp
