"""Carries out the write policy for a batch of proposals. The outcome is the same as for one at a time."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from datetime import datetime
from pathlib import Path

from veche_pipeline.core.trust import trust_level
from veche_pipeline.database.pool import Connection, statements
from veche_pipeline.memory.store import confidence
from veche_pipeline.memory.store.heads import read_store
from veche_pipeline.memory.store.log import Edit, Entry, because_of, is_open
from veche_pipeline.memory.store.reasons import Why, as_reason, named
from veche_pipeline.memory.store.records import has_expired, is_dated_ahead, is_task_episode, last_observed
from veche_pipeline.memory.store.scopes import digest, thread_of
from veche_pipeline.memory.write import write_policy
from veche_pipeline.memory.write.admission import Proposal, wording_of
from veche_pipeline.memory.write.conflicts import ConflictResolver
from veche_pipeline.memory.write.write_policy import ACTIVE, PENDING, REFUSED, WriteDecision
from veche_pipeline.teams.memory_policy import MemoryPolicy
from veche_schemas.errors import Failure
from veche_schemas.v1.error_pb2 import ERROR_CODE_ID_REUSED, Error
from veche_schemas.v1.memory_pb2 import (
    KIND_PROCEDURE,
    MEMORY_STATUS_DUPLICATE,
    MEMORY_STATUS_RETRACTED,
    MEMORY_STATUS_SUPERSEDED,
    SOURCE_MODEL,
    Memory,
    Receipt,
)

SQL = statements(Path(__file__).with_suffix(".sql"))
_MOST_WITNESSES = 32
OPTED_OUT = "The user has opted out of being remembered."
_PROHIBITIONS = {"erasure": "It was sent before an erasure that covers it.", "consent": OPTED_OUT}


def refusal(id_: str, why: Why, error: Error | None = None) -> Receipt:
    reason = as_reason(why)
    return Receipt(id=id_, status=REFUSED, reason=reason.text, mentions=reason.mentions, error=error)


def failed(id_: str, failure: Failure) -> Receipt:
    return refusal(id_, str(failure), failure.error)


async def claim_embedder(connection: Connection, embedder: str) -> None:
    """Raises unless this embedder's vectors may be stored."""
    if (store := await read_store(connection)).embedder is None:
        await connection.execute(SQL["claim_embedder"], embedder)
        store = await read_store(connection)
    store.require(embedder)


async def prohibitions(
    connection: Connection, memories: Sequence[Memory], sent_at: Sequence[datetime]
) -> list[str | None]:
    """For each memory, the reason why an erasure or its user's wish forbids it."""
    sent = [(memory.tenant, memory.user, memory.id, memory.task_id) for memory in memories]
    return [
        _PROHIBITIONS.get(row["prohibition"])
        for row in await connection.fetch(SQL["prohibitions"], *zip(*sent, strict=True), sent_at)
    ]


class Positions:
    """Gives each new memory the next place in its thread."""

    def __init__(self) -> None:
        self._last: dict[int, int | None] = {}

    async def load(self, connection: Connection, memories: Iterable[Memory]) -> None:
        if threads := {thread_of(memory) for memory in memories if memory.thread} - self._last.keys():
            self._last |= {
                row["thread"]: row["position"] for row in await connection.fetch(SQL["thread_ends"], threads)
            }

    def take(self, memory: Memory) -> int:
        if not memory.thread:
            return 0
        last = self._last[thread := thread_of(memory)]
        self._last[thread] = position = 0 if last is None else last + 1
        return position


class WriteBatch:
    def __init__(self, conflicts: ConflictResolver, embedder: str) -> None:
        self._conflicts = conflicts
        self._edit: Edit = conflicts.edit
        self._policy = conflicts.team.config.memory
        self._embedder = embedder
        self._positions = Positions()
        self._writer_records: dict[str, tuple[int, int]] = {}

    async def apply(self, proposals: Sequence[Proposal]) -> list[Receipt]:
        """The proposals are left as they are, so a failed transaction can be tried again."""
        memories = [proposal.memory for proposal in proposals]
        await self._edit.load((m.tenant, id_) for m in memories for id_ in (m.id, *m.derived_from))
        entries = self._with_inheritance(proposals)
        await self._prepare([entry for entry in entries if not is_task_episode(entry.memory)])
        prohibited = await prohibitions(
            self._edit.connection, [e.memory for e in entries], [p.sent_at for p in proposals]
        )
        writes = zip(entries, prohibited, (proposal.other_policies for proposal in proposals), strict=True)
        return [await self._write(*write) for write in writes]

    def _with_inheritance(self, proposals: Sequence[Proposal]) -> list[Entry]:
        known = {name: entry.memory for name, entry in self._edit.entries.items()}
        entries = []
        for proposal in proposals:
            memory = Memory()
            memory.CopyFrom(proposal.memory)
            for id_ in memory.derived_from:
                if parent := known.get((memory.tenant, id_)):
                    write_policy.inherit(memory, parent)
            known.setdefault((memory.tenant, memory.id), memory)
            entries.append(Entry(memory, proposal.fingerprint, wording_of(memory), 0, proposal.vector, self._embedder))
        return entries

    async def _prepare(self, entries: list[Entry]) -> None:
        if not entries:
            return
        connection = self._edit.connection
        await claim_embedder(connection, self._embedder)
        await self._conflicts.load(entries)
        await self._positions.load(connection, (entry.memory for entry in entries))
        rows = await connection.fetch(SQL["writer_records"], {confidence.writer_of(entry.memory) for entry in entries})
        self._writer_records = {row["writer"]: (row["written"], row["wrong"]) for row in rows}

    async def _write(self, entry: Entry, prohibition: str | None, other_policies: Sequence[MemoryPolicy]) -> Receipt:
        memory = entry.memory
        if stored := self._edit.entries.get((memory.tenant, memory.id)):
            if stored.fingerprint == entry.fingerprint:
                return stored.receipt()
            return failed(
                memory.id, Failure(ERROR_CODE_ID_REUSED, "belongs to a memory with other content", field="id")
            )
        decision = WriteDecision(REFUSED, prohibition) if prohibition else self._judge(memory, other_policies)
        if decision.status == REFUSED:
            return refusal(memory.id, decision.reason)
        try:
            await self._store(entry, decision)
        except Failure as failure:
            return failed(memory.id, failure)
        return entry.receipt()

    def _judge(self, memory: Memory, other_policies: Sequence[MemoryPolicy]) -> WriteDecision:
        # The strictest counts, or naming a lenient team would get a triple past a strict one that reads it.
        decisions = (write_policy.judge(memory, policy) for policy in (self._policy, *other_policies))
        decision = max(decisions, key=lambda each: each.status)
        writer = confidence.writer_of(memory)
        written, wrong = self._writer_records.get(writer, (0, 0))
        latest = memory.standing
        latest.confidence = confidence.initial(memory, written=written, wrong=wrong)
        latest.confirmed_at.CopyFrom(self._edit.stamp)
        latest.last_observed_at.CopyFrom(memory.observed_at)
        latest.witnesses.append(_task_digest(memory) if _is_learned_procedure(memory) else writer)
        if decision.status == ACTIVE and latest.confidence < self._policy.review_below and not is_task_episode(memory):
            decision = WriteDecision(PENDING, f"Its confidence is low ({latest.confidence:.2f}).")
        if decision.status == REFUSED:
            return decision
        reason = decision.reason + write_policy.who_reads(memory, self._policy)
        return self._limited_by_parents(memory, WriteDecision(decision.status, reason))

    def _limited_by_parents(self, memory: Memory, decision: WriteDecision) -> WriteDecision:
        for id_ in memory.derived_from:
            parent = self._edit.entries.get((memory.tenant, id_))
            if not parent or not write_policy.inherit(memory, parent.memory):
                return WriteDecision(REFUSED, "It derives from " + named(id_) + ", which is not a memory in its scope.")
            if not is_open(parent.memory):
                retracted = parent.memory.status == MEMORY_STATUS_RETRACTED
                status = MEMORY_STATUS_RETRACTED if retracted else MEMORY_STATUS_SUPERSEDED
                decision = WriteDecision(status, because_of(parent.memory))
            elif parent.memory.status == PENDING and decision.status == ACTIVE:
                decision = WriteDecision(PENDING, because_of(parent.memory))
        return decision

    async def _store(self, entry: Entry, decision: WriteDecision) -> None:
        memory = entry.memory
        if is_task_episode(memory):
            entry.embedder = None
            self._edit.record(entry, *decision)
        elif original := self._original(entry, decision):
            entry.vector = entry.embedder = None
            memory.standing.version_of = original.memory.id
            self._edit.record(entry, MEMORY_STATUS_DUPLICATE, "It repeats " + named(original.memory.id) + ".")
            await self._confirm(original, memory)
        else:
            entry.position = self._positions.take(memory)
            if decision.status == ACTIVE:
                await self._conflicts.enter(entry, decision.reason)
            elif decision.status == PENDING:
                self._conflicts.hold(entry, decision.reason)
            else:
                self._edit.record(entry, *decision)
            self._edit.written[confidence.writer_of(memory)] += 1

    def _original(self, entry: Entry, decision: WriteDecision) -> Entry | None:
        for twin in self._conflicts.twins(entry):
            comparable = twin.memory.status == ACTIVE or decision.status == PENDING
            if comparable and write_policy.repeats(entry.memory, twin.memory, self._edit.now):
                return twin
        return None

    async def _confirm(self, original: Entry, repeat: Memory) -> None:
        memory, latest = original.memory, original.memory.standing
        witness = repeat.standing.witnesses[0]
        is_new = witness not in latest.witnesses and len(latest.witnesses) < _MOST_WITNESSES
        if _is_learned_procedure(repeat) and _is_learned_procedure(memory) and memory.status == PENDING and is_new:
            latest.witnesses.append(witness)
            await self._count_pass(original)
        # A model, and whatever is derived from memory, may only be repeating what it recalled.
        if memory.status != ACTIVE or repeat.source == SOURCE_MODEL or repeat.derived_from:
            return
        if has_expired(repeat, self._edit.now) or is_dated_ahead(repeat, self._edit.now):
            return
        as_trusted = trust_level(repeat.source) >= trust_level(memory.source)
        if is_new:
            latest.witnesses.append(witness)
            latest.confidence = confidence.confirmed(latest.confidence, repeat.standing.confidence)
        if as_trusted and last_observed(repeat) > last_observed(memory):
            latest.last_observed_at.CopyFrom(repeat.observed_at)
        elif not is_new:
            return
        latest.confirmed_at.CopyFrom(self._edit.stamp)
        self._edit.record(original, ACTIVE, "Confirmed by " + named(repeat.id) + ".")

    async def _count_pass(self, procedure: Entry) -> None:
        memory = procedure.memory
        passes = len(memory.standing.witnesses)
        reason = f"{passes} tasks have proposed it."
        held = write_policy.tightened(memory, self._policy) or write_policy.is_critical(memory, self._policy)
        if passes >= self._policy.procedure_passes and not held:
            await self._conflicts.enter(procedure, reason)
        else:
            self._edit.record(procedure, PENDING, reason)


def _is_learned_procedure(memory: Memory) -> bool:
    return memory.kind == KIND_PROCEDURE and memory.source == SOURCE_MODEL and bool(memory.task_id)


def _task_digest(memory: Memory) -> str:
    return digest(memory.task_id).hex()[:16]
