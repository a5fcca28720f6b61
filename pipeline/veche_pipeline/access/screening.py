"""Takes out of a reply what its caller may not learn of: even an id and a score tell something of a memory."""

from collections.abc import Collection, Iterable

from veche_pipeline.access.scopes import visible_memories
from veche_pipeline.core.callers import Caller
from veche_pipeline.database.pool import Pool
from veche_pipeline.memory.store.history import stored_memories
from veche_pipeline.memory.store.reasons import stored_reason, up_to_unseen
from veche_schemas.v1.memory_command_pb2 import MemoryCommand, MemoryEvent
from veche_schemas.v1.memory_pb2 import SENSITIVITY_RESTRICTED, Change, Context, Memory, Receipt


async def screen(
    pool: Pool,
    caller: Caller,
    *,
    contexts: Collection[Context] = (),
    memories: Iterable[Memory] = (),
    changes: Iterable[Change] = (),
) -> None:
    if caller.sees_all:
        return
    changes = [*changes]
    for memory in memories:
        if caller.owns(memory.user):
            changes.append(memory.standing)
        else:
            memory.ClearField("standing")
    seen = await _seen(pool, caller, {id_ for change in changes for id_ in _ids_in(change)})
    for change in changes:
        _cut_reason(change, seen)
        change.conflicts_with[:] = [id_ for id_ in change.conflicts_with if id_ in seen]
        change.version_of = change.version_of if change.version_of in seen else ""
        change.superseded_by = change.superseded_by if change.superseded_by in seen else ""
        for replaced in change.replaced_facts:
            replaced.by = replaced.by if replaced.by in seen else ""
    if caller.clearance < SENSITIVITY_RESTRICTED:
        await _screen_candidates(pool, caller, contexts)


async def screen_event(pool: Pool, caller: Caller, command: MemoryCommand, event: MemoryEvent) -> None:
    """A writer gets the receipt for what it wrote, even if that is above its clearance."""
    if caller.sees_all:
        return
    written = len(command.add.memories) + command.HasField("correct")
    others = {receipt.id for receipt in event.receipts[written:]}
    seen = await _seen(pool, caller, others.union(*(_mentioned(receipt) for receipt in event.receipts)))
    for at in reversed(range(written, len(event.receipts))):
        if event.receipts[at].id not in seen:
            del event.receipts[at]
    for receipt in event.receipts:
        if not receipt.HasField("error"):
            _cut_reason(receipt, seen)
    if event.error.field == "correct.replacement":
        # The message is the reason for which the replacement lost.
        event.error.message = up_to_unseen(stored_reason(event.error.message, event.error_mentions), ()).text
        del event.error_mentions[:]


def _mentioned(holder: Change | Receipt) -> list[str]:
    return [mention.id for mention in stored_reason(holder.reason, holder.mentions).mentions]


def _ids_in(change: Change) -> list[str]:
    winners = (replaced.by for replaced in change.replaced_facts)
    return [*_mentioned(change), *change.conflicts_with, change.version_of, change.superseded_by, *winners]


def _cut_reason(holder: Change | Receipt, seen: Collection[str]) -> None:
    reason = up_to_unseen(stored_reason(holder.reason, holder.mentions), seen)
    holder.reason = reason.text
    del holder.mentions[:]
    holder.mentions.extend(reason.mentions)


async def _screen_candidates(pool: Pool, caller: Caller, contexts: Collection[Context]) -> None:
    excluded = {candidate.id for context in contexts for candidate in context.excluded}
    stored = await stored_memories(pool, caller.tenant, excluded)
    cleared = {id_ for id_, memory in stored.items() if memory.sensitivity <= caller.clearance}
    for context in contexts:
        for at in reversed(range(len(context.excluded))):
            if context.excluded[at].id not in cleared:
                del context.excluded[at]


async def _seen(pool: Pool, caller: Caller, ids: Collection[str]) -> set[str]:
    return set(await visible_memories(pool, caller, ids))
