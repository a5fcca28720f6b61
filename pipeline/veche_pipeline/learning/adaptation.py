"""After a change of rules, the memories that they contradict go to review."""

import asyncio
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from veche_ontology import Knowledge
from veche_pipeline.learning.sql import SQL
from veche_pipeline.ledger.team_versions import TeamVersions
from veche_pipeline.memory.review.decisions import send_to_review
from veche_pipeline.memory.rules.admitted import rule_facts
from veche_pipeline.memory.store.log import Log
from veche_pipeline.memory.store.reasons import Why, named
from veche_pipeline.memory.write.write_policy import ACTIVE
from veche_pipeline.teams.team import Team
from veche_schemas.errors import Failure, Invalid
from veche_schemas.v1.memory_pb2 import Memory
from veche_schemas.v1.rules_pb2 import Fact

Scope = tuple[str, str, str]
_WHOLE_TENANT: Scope = "", "", ""
_MOST_NAMED = 5
# New rules may object to a whole table, and an edit holds up the tenant's other writes.
_PAGE = 1000


async def adapt(log: Log, teams: TeamVersions) -> int:
    """Does its work once for each activation, and returns how many memories it sent. Safe in many workers at once."""
    sent = 0
    for activation in await log.pool.fetch(SQL["unadapted"]):
        sent += await _adapt_to(await teams.get(activation["version"], activation["team"]), log)
        await log.pool.execute(SQL["adapted"], activation["team"], activation["position"])
    return sent


async def _adapt_to(team: Team, log: Log) -> int:
    sent = 0
    for row in await log.pool.fetch(SQL["tenants_with_triples"]):
        memories = await _with_triples(log, row["tenant"])
        reasons = {}
        for memory, reason in _examine(memories, team):
            if reason:
                reasons[memory.id] = f"Under team version {team.version}, " + reason + "."
            await asyncio.sleep(0)  # The reasoner keeps to one thread, and tasks are waiting for this one.
        found = [*reasons.items()]
        for start in range(0, len(found), _PAGE):
            sent += await _send_to_review(log, row["tenant"], dict(found[start : start + _PAGE]))
    return sent


async def _with_triples(log: Log, tenant: str) -> list[Memory]:
    rows, memories = await log.pool.fetch(SQL["triples"], tenant), list[Memory]()
    for start in range(0, len(rows), _PAGE):
        page = (Memory.FromString(row["body"]) for row in rows[start : start + _PAGE])
        memories += [memory for memory in page if memory.facts]
        await asyncio.sleep(0)
    return memories


def _examine(memories: Sequence[Memory], team: Team) -> Iterator[tuple[Memory, Why]]:
    """Each is held against the sound ones before it, so of two that clash the later one is sent."""
    knowledge = team.ontology.knowledge()
    narrower: defaultdict[Scope, dict[str, Sequence[Fact]]] = defaultdict(dict)
    for memory in sorted(memories, key=lambda memory: _scope(memory) != _WHOLE_TENANT):
        # A row that could not be stored names its properties without values, which is no fault of the new rules.
        facts = [fact for fact in rule_facts(memory, team) if fact.object or fact.HasField("value")]
        scope = _scope(memory)
        reason = _objection(knowledge, facts, narrower[scope]) if facts else ""
        if not reason and scope == _WHOLE_TENANT:
            knowledge.add(memory.id, facts)
        elif not reason:
            narrower[scope][memory.id] = facts
        yield memory, reason


def _objection(knowledge: Knowledge, facts: Sequence[Fact], beside: dict[str, Sequence[Fact]]) -> Why:
    """It holds ids and no content, as the log of memory must."""
    try:
        rivals = knowledge.clashes(facts, memories=beside)
    except Invalid:
        return "its triples do not fit the vocabulary"
    except Failure:
        return "its triples contradict the rules"
    return "it contradicts " + named(*sorted(rivals)[:_MOST_NAMED]) if rivals else ""


async def _send_to_review(log: Log, tenant: str, reasons: Mapping[str, Why]) -> int:
    async with log.edit(tenant) as edit:
        entries = await edit.find_all(tenant, reasons)
        fresh = [entry for entry in entries if entry.memory.status == ACTIVE and not entry.memory.standing.flagged]
        for entry in fresh:
            send_to_review(edit, entry, reasons[entry.memory.id])
    return len(fresh)


def _scope(memory: Memory) -> Scope:
    return memory.user, memory.project, memory.session
