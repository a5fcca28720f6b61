"""Stores what a decision leaves for later tasks: a memory for each fact, and either all of them or none.

A fact that waited for review would let the next task decide as if this one had never been. So whatever the write policy
holds or refuses fails the task, and its decision does not stand.
"""

from __future__ import annotations

from collections.abc import Sequence
from datetime import UTC
from typing import TYPE_CHECKING

from veche_ontology.language.rules import statement
from veche_pipeline.memory.reader import MemoryReader, Snapshot
from veche_pipeline.memory.rules.translation import note_iris
from veche_pipeline.memory.store import confidence
from veche_pipeline.memory.store.heads import Head
from veche_pipeline.memory.store.log import Edit, Entry, Log
from veche_pipeline.memory.store.reasons import as_reason
from veche_pipeline.memory.store.records import REMEMBERED_PREFIX, is_remembered
from veche_pipeline.memory.store.scopes import digest
from veche_pipeline.memory.views import Views
from veche_pipeline.memory.write import write_policy
from veche_pipeline.memory.write.admission import admit, contents, wording_of
from veche_pipeline.memory.write.batch import prohibitions
from veche_pipeline.memory.write.conflicts import ConflictResolver
from veche_pipeline.text.sensitive.secrets import MARKER
from veche_schemas.errors import Failure
from veche_schemas.v1.envelope_pb2 import Brief
from veche_schemas.v1.error_pb2 import ERROR_CODE_FORBIDDEN
from veche_schemas.v1.memory_pb2 import (
    KIND_FACT,
    MEMORY_STATUS_ACTIVE,
    SENSITIVITY_INTERNAL,
    SOURCE_TOOL,
    Memory,
    Receipt,
    Sensitivity,
)
from veche_schemas.v1.task_pb2 import Task

if TYPE_CHECKING:
    from veche_pipeline.teams.team import Team

REFUSED_FIELD = "remember"


class RememberedFacts:
    """Serves one edit of one tenant's memory."""

    def __init__(self, edit: Edit, tenant: str, log: Log, views: Views) -> None:
        self._edit = edit
        self._clashes = views.clashes
        self._draft = views.clashes.draft(edit, tenant)
        self._heads: dict[str, Head] = {}
        self._prohibitions: dict[str, str | None] = {}
        # For deciding only. It sees all that has been written here so far, and needs no other connection.
        self.memories = MemoryReader(log.pool, log.clock, views, self._snapshot, self._head)

    async def prepare(self, briefs: Sequence[Brief]) -> None:
        """Call it first, with all the tasks that will be decided."""
        tasks = [brief.task for brief in briefs]
        owners = [Memory(tenant=task.tenant, user=task.user, task_id=task.id) for task in tasks]
        reasons = await prohibitions(self._edit.connection, owners, [brief.sent_at.ToDatetime(UTC) for brief in briefs])
        for task, reason, head in zip(tasks, reasons, await self._draft.load(tasks), strict=True):
            self._prohibitions[task.id], self._heads[task.id] = reason, head

    async def write(self, left: Memory, brief: Brief, team: Team) -> list[Receipt]:
        """`left` holds the facts and their origin, and derives from the memories that their values come from.

        Raises Failure, and then has changed nothing.
        """
        if reason := self._prohibitions[brief.task.id]:
            raise _refusal(reason)
        sources = await self._edit.find_all(left.tenant, left.derived_from)
        sensitivity = max([SENSITIVITY_INTERNAL, *(source.memory.sensitivity for source in sources)])
        entries = [self._entry(left, number, sensitivity, brief, team) for number in range(len(left.facts))]
        rivals = await self._displace_rivals(entries, left, team) if team.remembered_may_clash else []
        for entry in entries:
            self._edit.record(entry, MEMORY_STATUS_ACTIVE, "The team's rules decided it.")
        if rivals:
            await self._edit.save()  # Retires what derives from them, before the next task decides.
        return [entry.receipt() for entry in entries]

    async def _head(self, task: Task) -> Head:
        return self._heads[task.id]

    async def _snapshot(self, task: Task, head: Head) -> Snapshot:
        return Snapshot(head, await self._draft.facts_for(task), self._edit.revisions[task.tenant], self._edit.now)

    def _entry(self, left: Memory, number: int, sensitivity: Sensitivity.ValueType, brief: Brief, team: Team) -> Entry:
        task, fact = brief.task, left.facts[number]
        # A task's id can serve again once retention has removed the task.
        name = digest(task.id, str(brief.accepted_at.ToNanoseconds()), str(number)).hex()
        record = Memory(id=REMEMBERED_PREFIX + name[:24], tenant=task.tenant, kind=KIND_FACT, source=SOURCE_TOOL)
        record.MergeFrom(Memory(facts=[fact], task_id=task.id, source_ref=f"task/{task.id}", sensitivity=sensitivity))
        record.text = statement(*team.ontology.reader.read([fact]))
        proposal = admit(record, team=team, sent_at=self._edit.now)
        memory = proposal.memory
        if any(map(MARKER.search, contents(memory))):
            raise _refusal(f"{fact.predicate} holds a secret, which Veche does not store. Send a hash of it.")
        verdict = write_policy.judge(memory, team.config.memory)
        if verdict.status != MEMORY_STATUS_ACTIVE:
            raise _refusal(f"{fact.predicate}: {as_reason(verdict.reason).text}")
        memory.decision.CopyFrom(left.decision)
        memory.standing.confidence = confidence.initial(memory)
        memory.standing.confirmed_at.CopyFrom(self._edit.stamp)
        memory.standing.last_observed_at.CopyFrom(self._edit.stamp)
        memory.standing.witnesses.append(confidence.writer_of(memory))
        return Entry(memory, proposal.fingerprint, wording_of(memory))

    async def _displace_rivals(self, entries: Sequence[Entry], left: Memory, team: Team) -> list[Entry]:
        """Returns those that gave way. Raises Failure, before any change, if one may not be replaced unasked."""
        whole = Memory()
        whole.CopyFrom(entries[0].memory)
        del whole.facts[:]
        whole.facts.extend(left.facts)
        note_iris(whole, team)
        rivals = await self._clashes.of(self._edit, whole, team)
        resolver = ConflictResolver(self._edit, self._clashes, team)
        # Of two decisions the later one stands, whatever the clocks of their workers say.
        for rival in (each for each in rivals if not is_remembered(each.memory)):
            memory = rival.memory
            if not write_policy.beats(whole, memory, self._edit.now) or resolver.needs_a_person(whole, [rival]):
                is_shared = not (memory.user or memory.project or memory.session)
                is_open = is_shared and memory.sensitivity <= team.config.memory.highest_sensitivity
                which = f"the memory {memory.id}" if is_open else "a memory"
                raise _refusal(f"It contradicts {which}, which a decision may not replace.")
        for rival in rivals:
            resolver.displace(rival, whole, by=_heir_of(rival.memory, entries))
        return rivals


def _heir_of(rival: Memory, entries: Sequence[Entry]) -> str:
    attributes = {(fact.subject, fact.predicate) for fact in rival.facts}
    same = (each for each in entries if (each.memory.facts[0].subject, each.memory.facts[0].predicate) in attributes)
    return next(same, entries[0]).memory.id


def _refusal(reason: str) -> Failure:
    message = f"The decision does not stand, because it could not be remembered for later tasks. {reason}"
    return Failure(ERROR_CODE_FORBIDDEN, message, field=REFUSED_FIELD)
