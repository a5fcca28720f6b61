"""Tells a repeat of a recorded model call from the requests that only look like one."""

import re
from collections import Counter, defaultdict
from enum import StrEnum
from typing import NamedTuple

_JOURNAL = """
    SELECT value, tenant, task_id, role, round, key, extract(epoch FROM pg_xact_commit_timestamp(xmin))::float8 AS at
    FROM journal
"""
# Only a critic asks the same in a later round, and it begins once that round's specialists have finished.
_LATER_CRITICS = """
    SELECT tenant, task_id, round, extract(epoch FROM max(finished_at) FILTER (WHERE role = 'specialist'))::float8 AS at
    FROM steps WHERE round > 0 GROUP BY tenant, task_id, round HAVING bool_or(role = 'critic')
"""


class Kind(StrEnum):
    """Of a request that the model read after its reply was in the journal. The last two are faults."""

    READ_LATE = "model calls that came in time, and that the model read late"
    NEXT_ROUND = "model calls that a later round made too, and did not record"
    ON_WAKING = "recorded model calls repeated by a worker frozen between its lease check and its write"
    REPEAT = "recorded model calls repeated"


class Entry(NamedTuple):
    serial: int
    task: tuple[str, str]
    role: str
    round: int
    key: str
    recorded_at: float


class Freeze(NamedTuple):
    worker: str
    ended_at: float


async def read_journal(pool):
    """The recorded replies, and by task and round the earliest moment at which a later critic can have begun."""
    entries = [
        Entry(int(serial[1]), (row["tenant"], row["task_id"]), row["role"], row["round"], row["key"], row["at"])
        for row in await pool.fetch(_JOURNAL)
        if (serial := re.search(rb"serial-(\d+)", row["value"]))
    ]
    later_critics = defaultdict(dict)
    for tenant, task_id, round_, at in await pool.fetch(_LATER_CRITICS):
        later_critics[tenant, task_id][round_] = at
    return entries, later_critics


def classify(requests, entries, later_critics, freezes):
    assert entries or not requests, "the journal names no reply, so this check would see nothing"
    recorded, answering = {each.serial for each in entries}, defaultdict(list)
    digests = {each.serial: each.digest for each in requests}
    for entry in sorted(entries, key=lambda each: each.recorded_at):
        answering[digests[entry.serial]].append(entry)
    asked_in_round = {
        (each.task, each.round, each.key): digests[each.serial] for each in entries if each.role == "critic"
    }

    def is_next_round(request, entry):
        begun = [round_ for round_, at in later_critics.get(entry.task, {}).items() if at and at <= request.arrived_at]
        round_ = max(begun, default=0)
        asked = asked_in_round.get((entry.task, round_, entry.key), request.digest)
        return entry.role == "critic" and round_ > entry.round and asked == request.digest

    found = Counter(dict.fromkeys(Kind, 0))
    for request in requests:
        known = [] if request.serial in recorded else answering[request.digest]
        if earlier := [each for each in known if each.recorded_at < request.arrived_at]:
            if is_next_round(request, earlier[-1]):
                found[Kind.NEXT_ROUND] += 1
            else:
                found[Kind.ON_WAKING if _is_first_on_waking(request, requests, freezes) else Kind.REPEAT] += 1
        elif known and known[0].recorded_at < request.read_at:
            found[Kind.READ_LATE] += 1
    return found


def _is_first_on_waking(request, requests, freezes):
    """A worker has one thread for its requests, so only one of them can be past its check when it freezes."""
    own = sorted((each for each in requests if each.sender == request.sender), key=lambda each: each.arrived_at)
    return any(
        request is next((each for each in own if each.arrived_at >= freeze.ended_at), None)
        for freeze in freezes
        if freeze.worker == request.sender
    )
