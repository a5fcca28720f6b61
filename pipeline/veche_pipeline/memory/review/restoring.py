"""When a memory is marked wrong, those that gave way to it are judged again, as if it had never been written."""

from collections.abc import Sequence
from pathlib import Path

from veche_pipeline.core.trust import trust_level
from veche_pipeline.database.pool import statements
from veche_pipeline.memory.store.history import changes_of, rows_superseded_by
from veche_pipeline.memory.store.log import Edit, Entry, because_of, is_open
from veche_pipeline.memory.store.reasons import Why, named, superseded_by
from veche_pipeline.memory.store.records import has_expired, observed_by, status_of_text
from veche_pipeline.memory.store.sameness import is_value_of_the_same, say_the_same
from veche_pipeline.memory.write.conflicts import ConflictResolver
from veche_pipeline.memory.write.write_policy import ACTIVE, PENDING
from veche_schemas.errors import Failure
from veche_schemas.v1.memory_pb2 import MEMORY_STATUS_RETRACTED, MEMORY_STATUS_SUPERSEDED, Change, Memory

SQL = statements(Path(__file__).with_suffix(".sql"))


async def retract_repeats(edit: Edit, wrong: Entry) -> list[Entry]:
    """A memory that gave way to this one for saying the same is just as wrong, and must not come back in its place."""
    repeats, fresh = [], [wrong]
    while fresh:
        fresh = [entry for entry in await _superseded_by(edit, fresh) if _repeats(entry, wrong)]
        for entry in fresh:
            reason = "It says the same as " + named(wrong.memory.id) + ", which was marked wrong."
            edit.record(entry, MEMORY_STATUS_RETRACTED, reason)
        repeats += fresh
    return repeats


async def restore(conflicts: ConflictResolver, retracted: Sequence[Entry], successor: Entry | None) -> list[Entry]:
    """Returns what came back, with what derives from it. The retractions must have been saved.

    `successor` had replaced the wrong memory. It stays the later value of whatever that one replaced.
    """
    edit = conflicts.edit
    restored = await _restore_triples(conflicts, retracted, successor)
    candidates = [*await _superseded_by(edit, retracted), *await _fallen_with(edit, restored)]
    while candidates:
        await conflicts.load(candidates)
        before = await _last_open_changes(edit, candidates)
        for entry in sorted(candidates, key=lambda each: _strength(each.memory, edit), reverse=True):
            if successor and _outlasts(successor.memory, entry.memory):
                reason = "Replaced by " + named(successor.memory.id) + "."
                edit.record(entry, MEMORY_STATUS_SUPERSEDED, reason, by=successor.memory.id)
            elif not has_expired(entry.memory, edit.now):
                await _judge_again(conflicts, entry, before.get(entry.memory.id))
        await edit.save()
        back = [entry for entry in candidates if is_open(entry.memory)]
        restored += back
        candidates = await _fallen_with(edit, back)
    return restored


async def _restore_triples(conflicts: ConflictResolver, wrong: Sequence[Entry], successor: Entry | None) -> list[Entry]:
    """Judges again the active memories that lost only some of their triples to the wrong ones."""
    edit, by_id = conflicts.edit, {entry.memory.id: entry.memory for entry in wrong}
    subjects = [fact.subject for memory in by_id.values() for fact in memory.facts]
    restored = []
    for entry in await edit.fetch(SQL["naming"], wrong[0].memory.tenant, subjects) if subjects else ():
        if not (lost := [each for each in entry.memory.standing.replaced_facts if each.by in by_id]):
            continue
        reason = "Its triples were judged again, since " + named(lost[0].by) + " was marked wrong."
        for replaced in lost:
            if successor and _outlasts(successor.memory, by_id[replaced.by]):
                replaced.by = successor.memory.id
        await conflicts.load([entry])
        await _enter_again(conflicts, entry, reason)
        await edit.save()
        restored.append(entry)
    return restored


async def _fallen_with(edit: Edit, back: Sequence[Entry]) -> list[Entry]:
    """What derives from the memories that came back. What they had themselves replaced stays replaced."""
    whole = [entry for entry in back if status_of_text(entry.memory) in (ACTIVE, PENDING)]
    return [entry for entry in await _superseded_by(edit, whole) if _fell_with_its_input(entry.memory)]


async def _judge_again(conflicts: ConflictResolver, entry: Entry, before: Change | None) -> None:
    """`before` is missing if the memory lost as it arrived, in which case the write policy had accepted it."""
    edit, memory = conflicts.edit, entry.memory
    found = [each.memory for each in await edit.find_all(memory.tenant, memory.derived_from)]
    # A memory may derive from the one that it replaced.
    parents = [parent for parent in found if superseded_by(parent.standing) != memory.id]
    if closed := next((parent for parent in parents if not is_open(parent)), None):
        edit.record(entry, MEMORY_STATUS_SUPERSEDED, because_of(closed), by=closed.id)
        return
    cause = (await edit.require(memory.tenant, superseded_by(memory.standing))).memory
    fate = "is back" if is_open(cause) else "was marked wrong"
    reason: Why = "Restored, since " + named(cause.id) + f" {fate}."
    if (before and before.status == PENDING) or any(parent.status == PENDING for parent in parents):
        conflicts.hold(entry, reason + " It waits for review again.")
        return
    memory.standing.flagged = bool(before and before.flagged)
    await _enter_again(conflicts, entry, reason)


async def _enter_again(conflicts: ConflictResolver, entry: Entry, reason: Why) -> None:
    try:
        await conflicts.enter(entry, reason)
    except Failure:
        # Leaving it out would flip a rule with `not`, so it binds again and a person looks at it.
        entry.memory.standing.flagged = True
        await conflicts.enter(entry, reason + " Its triples do not fit this team's rules.", check_triples=False)


async def _superseded_by(edit: Edit, causes: Sequence[Entry]) -> list[Entry]:
    if not causes:
        return []
    rows = await rows_superseded_by(edit.connection, causes[0].memory.tenant, [cause.memory.id for cause in causes])
    return [entry for entry in map(edit.adopt, rows) if entry.memory.status == MEMORY_STATUS_SUPERSEDED]


async def _last_open_changes(edit: Edit, entries: Sequence[Entry]) -> dict[str, Change]:
    changes = await changes_of(edit.connection, entries[0].memory.tenant, [each.memory.id for each in entries])
    return {change.id: change for change in changes if change.status in (ACTIVE, PENDING)}


def _fell_with_its_input(memory: Memory) -> bool:
    return superseded_by(memory.standing) in memory.derived_from


def _outlasts(successor: Memory, earlier: Memory) -> bool:
    if successor.status == MEMORY_STATUS_RETRACTED:
        return False
    # Corrections of a plain text follow one another with no key or triple to link them.
    is_corrected_again = successor.standing.version_of == superseded_by(earlier.standing) and not earlier.facts
    return is_corrected_again or is_value_of_the_same(earlier, successor)


def _repeats(entry: Entry, wrong: Entry) -> bool:
    memory = entry.memory
    same_triples = not memory.facts or memory.facts == wrong.memory.facts
    return entry.wording == wrong.wording and same_triples and say_the_same(memory, wrong.memory)


def _strength(memory: Memory, edit: Edit) -> tuple[object, ...]:
    """The likely winner goes first, so that no other is active on the way. Of equals, the last to enter wins."""
    return trust_level(memory.source), observed_by(memory, edit.now), -memory.standing.revision
