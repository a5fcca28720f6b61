"""The values that a memory took the place of. Erasing someone's address erases their earlier addresses too."""

from pathlib import Path

from veche_pipeline.database.pool import Connection, Pool, statements
from veche_pipeline.memory.store.history import changes_of, rows_superseded_by
from veche_pipeline.memory.store.reasons import superseded_by
from veche_pipeline.memory.store.records import last_observed
from veche_pipeline.memory.store.sameness import is_value_of_the_same, normal_form, share_key
from veche_pipeline.memory.store.scopes import folded, scope_of, slot_of
from veche_schemas.v1.memory_pb2 import MEMORY_STATUS_ACTIVE, MEMORY_STATUS_RETRACTED, Memory

SQL = statements(Path(__file__).with_suffix(".sql"))


async def earlier_values(database: Pool | Connection, memory: Memory) -> list[Memory]:
    """Each is in the memory's own scope, and none is active or pending."""
    fresh = [memory, *await _earlier_under_key(database, memory)]
    found = {each.id: each for each in fresh}
    while fresh:
        rows = await rows_superseded_by(database, memory.tenant, [each.id for each in fresh])
        losers = (Memory.FromString(row["body"]) for row in rows)
        fresh = [old for old in losers if old.id not in found and _gave_way(old, found[superseded_by(old.standing)])]
        found |= {each.id: each for each in fresh}
    return list(found.values())[1:]


def _gave_way(old: Memory, new: Memory) -> bool:
    """A memory about other things too, or of another scope, is not an earlier value, even if one triple clashed."""
    if scope_of(old) != scope_of(new):
        return False
    # Release 0.1.0 replaced values under keys that differed only in case.
    had_its_key = bool(old.key) and folded(old.key) == folded(new.key)
    return had_its_key or normal_form(old.text) == normal_form(new.text) or is_value_of_the_same(old, new)


async def _earlier_under_key(database: Pool | Connection, memory: Memory) -> list[Memory]:
    """These include the ones that expired or were retracted before it came, which it had no need to replace."""
    if not memory.key or not await _held_its_key(database, memory):
        return []
    rows = await database.fetch(SQL["closed_under_key"], scope_of(memory), slot_of(scope_of(memory), memory.key))
    closed = (Memory.FromString(row["body"]) for row in rows)
    is_live = memory.status == MEMORY_STATUS_ACTIVE
    return [old for old in closed if share_key(old, memory) and (is_live or _order(old) < _order(memory))]


async def _held_its_key(database: Pool | Connection, memory: Memory) -> bool:
    """A proposal that never won, or a slip that was undone, does not take the true value's history with it."""
    if memory.status == MEMORY_STATUS_RETRACTED:
        return False
    return any(
        change.status == MEMORY_STATUS_ACTIVE for change in await changes_of(database, memory.tenant, [memory.id])
    )


def _order(memory: Memory) -> tuple[object, ...]:
    return last_observed(memory), memory.standing.revision
