"""Reads the topics and the tables after a run, and counts broken promises. It calls none of the workers' code."""

import re
from collections import Counter, defaultdict

from tests.faults.workload import BOUND_TENANT, ERASED_WORD, TENANTS, mark
from veche_schemas.v1.critique_pb2 import Critique
from veche_schemas.v1.dead_letter_pb2 import DeadLetter
from veche_schemas.v1.envelope_pb2 import Outcome
from veche_schemas.v1.memory_command_pb2 import MemoryEvent
from veche_schemas.v1.result_pb2 import STATUS_CANCELLED, STATUS_ERASED, Result, Status

_MARKS = re.compile("|".join(map(mark, TENANTS)).encode())
_TEXT_COLUMNS = """
    SELECT table_name, column_name, data_type FROM information_schema.columns
    WHERE table_schema = 'public' AND data_type IN ('bytea', 'text')
      AND table_name IN (SELECT table_name FROM information_schema.tables WHERE table_type = 'BASE TABLE')
"""
_WITHOUT_EPISODE = """
    SELECT count(*) FROM (
        SELECT tenant, task_id FROM steps s JOIN tasks t USING (tenant)
        WHERE t.id = task_id AND role = 'synthesis' AND status = 1
        EXCEPT SELECT tenant, task_id FROM memories WHERE task_episode
    ) AS missing
"""


async def check(load, deployment, pool, model):
    """Returns what was seen, and the faults. Every count of the faults must be zero."""
    shared, own = load.topics, load.topics.of(BOUND_TENANT)
    results = [record for topic in (shared.results, own.results) for record in await deployment.records(topic)]
    copies = defaultdict(list)
    for record in results:
        result = Result.FromString(record.value)
        copies[result.tenant, result.task_id].append((record.value, result))
    critiques = [record for topic in (shared.critiques, own.critiques) for record in await deployment.records(topic)]
    events = await deployment.messages(shared.memory_events, MemoryEvent)
    letters = {(each.topic, each.partition, each.offset) for each in await deployment.messages(shared.dead, DeadLetter)}
    memories = await pool.fetch("SELECT tenant, id, task_id, task_episode, body FROM memories WHERE id IS NOT NULL")

    seen = {
        "messages sent": len(load.messages),
        "tasks": len(load.tasks),
        "memory writes": len(load.writes),
        "users erased": len(load.erased),
        "results published": len(results),
        **Counter(Status.Name(each[-1][1].status).removeprefix("STATUS_").lower() for each in copies.values()),
        "team versions used": len({each[-1][1].team_version for each in copies.values()} - {""}),
        "steps taken over": await pool.fetchval("SELECT count(*) FROM steps WHERE attempt > 1"),
        "rework rounds": await pool.fetchval("SELECT count(*) FROM steps WHERE role = 'critic' AND round > 0"),
        "results judged by feedback": await pool.fetchval("SELECT count(*) FROM feedback"),
        "model calls": model.serial,
    }
    faults = {
        "tasks without a result": len(load.tasks - copies.keys()),
        "tasks that failed, ran out of time or ended unasked": sum(
            _is_wrong(key, each[0][1], load) for key, each in copies.items()
        ),
        "differing copies of a result": sum(map(_differ, copies.values())),
        "commands without a receipt": len(load.commands - {(each.tenant, each.command_id) for each in events}),
        "lost memory writes": len(load.writes - {(row["tenant"], row["id"]) for row in memories}),
        "answers without their episode": await pool.fetchval(_WITHOUT_EPISODE),
        "critiques lost or differing": await _wrong_critiques(pool, critiques),
        "repeated memory writes": await _repeated_writes(load, pool, memories, copies),
        "items in the wrong tenant": _misplaced(load, results, critiques, memories),
        "poison unaccounted for": abs(len(letters) - load.poison),
        "erased text stored or returned": await _erased_text(pool, results),
        "recorded model calls repeated": await _repeated_calls(pool, model),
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
    logged = Counter(
        map(tuple, await pool.fetch("SELECT tenant, id FROM memory_changes JOIN memories USING (tenant, id)"))
    )
    episodes = Counter((row["tenant"], row["task_id"]) for row in memories if row["task_episode"])
    return len(logged - due) + sum(count > 1 for count in episodes.values())


def _misplaced(load, results, critiques, memories):
    def foreign(tenant, content):
        return bool(set(_MARKS.findall(content)) - {mark(tenant).encode()})

    wrong = sum(foreign(row["tenant"], row["body"]) for row in memories)
    for records, kind, shared in ((results, Result, load.topics.results), (critiques, Critique, load.topics.critiques)):
        for record in records:
            message, on_own_topic = kind.FromString(record.value), record.topic != shared
            stray = (message.tenant, message.task_id) not in load.tasks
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


async def _repeated_calls(pool, model):
    """Requests that came again after their reply was in the journal.

    A critic whose claims are unchanged asks the same in a later round. That is a step and a record of its own.
    """
    recorded = {
        int(serial[1]): row["at"]
        for row in await pool.fetch(
            "SELECT value, extract(epoch FROM pg_xact_commit_timestamp(xmin)) AS at FROM journal"
        )
        if (serial := re.search(rb"serial-(\d+)", row["value"]))
    }
    assert recorded or not model.serial, "the journal names no reply, so this check would see nothing"
    repeats = 0
    for askings in model.asked.values():
        recorded_at = max((recorded[serial] for _, serial in askings if serial in recorded), default=float("inf"))
        repeats += sum(at > recorded_at for at, _ in askings)
    return repeats
