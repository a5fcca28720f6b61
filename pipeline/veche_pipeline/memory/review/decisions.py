"""What people decide about single memories. Each decision is logged with who made it and why."""

from datetime import datetime

from veche_pipeline.ledger.erasure import tasks_that_used
from veche_pipeline.memory.review.restoring import restore, retract_repeats
from veche_pipeline.memory.store import confidence
from veche_pipeline.memory.store.log import POLICY, Edit, Entry, is_open
from veche_pipeline.memory.store.reasons import Why, named, superseded_by
from veche_pipeline.memory.store.records import is_remembered, is_row, is_task_episode, last_observed
from veche_pipeline.memory.write import write_policy
from veche_pipeline.memory.write.admission import Proposal, contents, wording_of
from veche_pipeline.memory.write.batch import Positions, claim_embedder, prohibitions
from veche_pipeline.memory.write.conflicts import ConflictResolver
from veche_pipeline.memory.write.write_policy import ACTIVE, PENDING
from veche_pipeline.teams.memory_policy import MemoryPolicy
from veche_pipeline.text import words
from veche_pipeline.text.sensitive.personal import has_only_contact_details, is_personal, masked
from veche_schemas.enums import short_name
from veche_schemas.errors import Invalid
from veche_schemas.v1.memory_command_pb2 import MemoryCommand, MemoryEvent
from veche_schemas.v1.memory_pb2 import (
    KIND_CONSTRAINT,
    MEMORY_STATUS_DUPLICATE,
    MEMORY_STATUS_RETRACTED,
    MEMORY_STATUS_SUPERSEDED,
    Change,
    Memory,
)

# A person's word counts like a user's or a tool's.
_APPROVAL = 0.8


class LostCorrection(Invalid):
    """A correction lost to another memory, which the message names."""

    def __init__(self, loss: Change) -> None:
        super().__init__(loss.reason, field="correct.replacement")
        self.mentions = loss.mentions


async def approve(conflicts: ConflictResolver, command: MemoryCommand) -> MemoryEvent:
    edit = conflicts.edit
    entry = await _open_entry(edit, command.tenant, command.approve.id)
    memory = entry.memory
    for parent in (each.memory for each in await edit.find_all(memory.tenant, memory.derived_from)):
        if parent.status == PENDING:
            raise Invalid(f"{memory.id} derives from {parent.id}, which is pending: decide that one first", field="id")
    vouch(memory, conflicts.team.config.memory, edit.now, by=_APPROVAL)
    if memory.status == ACTIVE:
        edit.record(entry, ACTIVE, "Confirmed in review.", actor=command.actor, note=command.note)
    else:
        await conflicts.load([entry])
        await conflicts.enter(entry, "Approved in review.", actor=command.actor, note=command.note)
    return MemoryEvent(receipts=[entry.receipt()])


async def retract(conflicts: ConflictResolver, command: MemoryCommand) -> MemoryEvent:
    """Unless the memory is only out of date, what it had replaced comes back."""
    edit = conflicts.edit
    entry = await edit.require(command.tenant, command.retract.id)
    memory = entry.memory
    if memory.status == MEMORY_STATUS_DUPLICATE:
        raise Invalid(f"{memory.id} only repeats {memory.standing.version_of}: name that one", field="id")
    if command.retract.outdated:
        if is_open(memory):
            edit.retire(entry, MEMORY_STATUS_SUPERSEDED, "It is out of date.", actor=command.actor, note=command.note)
        return await _consequences(edit, command.tenant, [entry, *await edit.save()])
    successor = await edit.find(command.tenant, superseded_by(memory.standing))
    if memory.status != MEMORY_STATUS_RETRACTED:
        reason = "Turned down in review." if memory.status == PENDING else "Marked wrong."
        edit.retire(entry, MEMORY_STATUS_RETRACTED, reason, actor=command.actor, note=command.note)
        edit.wrong[confidence.writer_of(memory)] += 1
    retracted = [entry, *await retract_repeats(edit, entry), *await edit.save()]
    event = await _consequences(edit, command.tenant, retracted)
    event.receipts.extend(each.receipt() for each in await restore(conflicts, retracted, successor))
    return event


def corrected(old: Memory, replacement: Memory, *, id_: str) -> Memory:
    """The record that takes the old one's place. It is never less sensitive, since most details match no pattern."""
    if is_remembered(old):
        advice = "Retract it, and add a memory with the right facts"
        raise Invalid(f"{old.id} is what a task decided, so it cannot be corrected. {advice}", field="correct.id")
    if is_row(old):
        raise Invalid(f"{old.id} follows a row of the input {old.row.input}, so correct that row", field="correct.id")
    if old.facts and not replacement.facts:
        raise Invalid(f"{old.id} has triples, so its correction needs them too", field="correct.replacement.facts")
    new = Memory()
    new.CopyFrom(old)
    for field in ("facts", "derived_from", "task_id", "observed_at", "certainty"):
        new.ClearField(field)
    new.MergeFrom(Memory(id=replacement.id or id_, facts=replacement.facts))
    new.text = replacement.text
    return new


async def correct(
    conflicts: ConflictResolver, command: MemoryCommand, proposal: Proposal, *, embedder: str
) -> MemoryEvent:
    """`proposal` holds what `corrected` gave. A person has written it, so it is active even if the old one waited."""
    edit, memory = conflicts.edit, proposal.memory
    old = await _open_entry(edit, command.tenant, command.correct.id)
    await _check_correction(edit, proposal)
    await claim_embedder(edit.connection, embedder)
    edit.retire(
        old,
        MEMORY_STATUS_SUPERSEDED,
        "Corrected by " + named(memory.id) + ".",
        by=memory.id,
        actor=command.actor,
        note=command.note,
    )
    followers = await edit.save()

    if _masking_still_serves(old.memory, memory):
        memory.raised_from = old.memory.raised_from
    positions = Positions()
    await positions.load(edit.connection, [memory])
    new = Entry(memory, proposal.fingerprint, wording_of(memory), positions.take(memory), proposal.vector, embedder)
    memory.standing.version_of = old.memory.id
    memory.standing.confidence = max(confidence.initial(memory), _APPROVAL)
    memory.standing.confirmed_at.CopyFrom(edit.stamp)
    memory.standing.last_observed_at.FromDatetime(max(proposal.sent_at, min(last_observed(old.memory), edit.now)))
    memory.standing.witnesses.append(confidence.writer_of(memory))
    await conflicts.load([new])
    readers = write_policy.who_reads(memory, conflicts.team.config.memory)
    reason = "It corrects " + named(old.memory.id) + f".{readers}"
    await conflicts.enter(new, reason, actor=command.actor, note=command.note)
    if not is_open(memory):
        raise LostCorrection(memory.standing)
    return await _consequences(edit, command.tenant, [new, old, *followers])


async def feedback(edit: Edit, command: MemoryCommand, policy: MemoryPolicy) -> MemoryEvent:
    entries = await edit.find_all(command.tenant, dict.fromkeys(command.feedback.ids))
    for entry in (entry for entry in entries if entry.memory.status == ACTIVE):
        latest, helpful = entry.memory.standing, command.feedback.helpful
        latest.confidence = confidence.after_feedback(
            confidence.current(entry.memory, policy, edit.now), helpful=helpful
        )
        latest.confirmed_at.CopyFrom(edit.stamp)
        reason = f"Feedback {command.id} found it {'helpful' if helpful else 'unhelpful'}."
        if latest.confidence < policy.review_below:
            send_to_review(edit, entry, reason, actor=command.actor, note=command.note)
        else:
            edit.record(entry, ACTIVE, reason, actor=command.actor, note=command.note)
    doubted = [each.memory.id for each in entries if each.memory.status != ACTIVE or each.memory.standing.flagged]
    affected = await tasks_that_used(edit.connection, command.tenant, doubted) if doubted else []
    return MemoryEvent(receipts=[entry.receipt() for entry in entries], affected_tasks=affected)


def vouch(memory: Memory, policy: MemoryPolicy, now: datetime, *, by: float) -> None:
    latest = memory.standing
    latest.confidence = confidence.confirmed(confidence.current(memory, policy, now), by)
    latest.confirmed_at.FromDatetime(now)
    latest.flagged = False


def send_to_review(edit: Edit, entry: Entry, reason: Why, *, actor: str = POLICY, note: str = "") -> None:
    """Sends an active memory to review. One that rules depend on stays active, or a `not` would flip."""
    memory = entry.memory
    memory.standing.flagged = memory.kind == KIND_CONSTRAINT or bool(memory.facts) or is_task_episode(memory)
    edit.record(entry, ACTIVE if memory.standing.flagged else PENDING, reason, actor=actor, note=note)


def _masking_still_serves(old: Memory, new: Memory) -> bool:
    """Whether those who read the old text masked may read the new one so.

    If an address or an identifier has gone and other words have come, they may say it in a way that no pattern finds.
    Nobody describes a mailbox or a hotline so.
    """
    if not old.raised_from:
        return False
    if new.kind == KIND_CONSTRAINT or is_personal("\n".join(contents(new))):
        return True
    before = "\n".join(contents(old))
    return has_only_contact_details(before) or set(words(new.text)) <= set(words(masked(before)))


async def _check_correction(edit: Edit, proposal: Proposal) -> None:
    memory = proposal.memory
    if await edit.find(memory.tenant, memory.id):
        raise Invalid("belongs to another memory", field="correct.replacement.id")
    (prohibition,) = await prohibitions(edit.connection, [memory], [proposal.sent_at])
    if reason := prohibition or write_policy.secret_in(memory):
        raise Invalid(reason, field="correct.replacement")


async def _open_entry(edit: Edit, tenant: str, id_: str) -> Entry:
    entry = await edit.require(tenant, id_)
    if not is_open(entry.memory):
        raise Invalid(f"{id_} is {short_name(entry.memory, 'status')}, not active or pending", field="id")
    return entry


async def _consequences(edit: Edit, tenant: str, entries: list[Entry]) -> MemoryEvent:
    tasks = await tasks_that_used(edit.connection, tenant, [entry.memory.id for entry in entries])
    return MemoryEvent(receipts=[entry.receipt() for entry in entries], affected_tasks=tasks)
