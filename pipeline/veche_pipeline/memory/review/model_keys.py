"""Lets a language model say which earlier memories share a key with one that was written without.

It runs after the write, which never waits for it. The model only names rivals, and the write policy decides as it would
have if the writer had given the key.
"""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Sequence
from datetime import datetime
from typing import TYPE_CHECKING

from veche_pipeline.memory.store.log import Edit, Entry
from veche_pipeline.memory.store.reasons import named
from veche_pipeline.memory.store.records import is_dated_ahead
from veche_pipeline.memory.store.scopes import scope_of
from veche_pipeline.memory.write import write_policy
from veche_pipeline.memory.write.conflicts import AUDITOR
from veche_pipeline.text.changes import reservations
from veche_pipeline.text.references import are_about_different_things
from veche_schemas.v1.memory_pb2 import MEMORY_STATUS_ACTIVE, MEMORY_STATUS_SUPERSEDED, Change, Memory

if TYPE_CHECKING:
    from veche_pipeline.teams.memory_policy import MemoryPolicy

# Given a memory and earlier ones, it returns those that hold an old value of the same thing. It raises Unavailable.
SameKey = Callable[[Memory, Sequence[Memory]], Awaitable[Sequence[Memory]]]

_LONGEST_TEXT = 1000


def may_be_keyed(memory: Memory, policy: MemoryPolicy, now: datetime) -> bool:
    """A guess or a date in the future retires nothing."""
    is_news = not (reservations(memory.text) or is_dated_ahead(memory, now) or memory.HasField("expires_at"))
    return policy.model_keys and not memory.key and is_news and _may_be_shown(memory, policy)


def may_replace(memory: Memory, earlier: Memory, policy: MemoryPolicy, now: datetime) -> bool:
    """Whether its writer could have replaced the earlier one by a key, with no review and no verdict changed."""
    return (
        (scope_of(earlier), earlier.kind) == (scope_of(memory), memory.kind)
        and _may_be_shown(earlier, policy)
        and not (earlier.facts or write_policy.is_critical(earlier, policy))
        and earlier.id not in (memory.id, *memory.derived_from)
        and earlier.sensitivity >= memory.sensitivity  # Or some of its readers would be left with neither.
        and write_policy.beats(memory, earlier, now)
        and (earlier.standing.revision < memory.standing.revision or not write_policy.beats(earlier, memory, now))
        and not are_about_different_things(memory.text, earlier.text)
    )


def _may_be_shown(memory: Memory, policy: MemoryPolicy) -> bool:
    """A document's passages are replaced by its next edition."""
    is_cleared = memory.sensitivity <= policy.highest_sensitivity
    return is_cleared and len(memory.text) <= _LONGEST_TEXT and not memory.HasField("origin")


def replace(edit: Edit, winner: Entry, losers: Sequence[Entry]) -> list[Change]:
    """Marking the winner wrong brings the others back, as it does after any replacement."""
    memory = winner.memory
    for loser in losers:
        why = "Replaced by " + named(memory.id) + ", to which a model gave the same key."
        edit.retire(loser, MEMORY_STATUS_SUPERSEDED, why, by=memory.id, actor=AUDITOR)
    why = "A model gave it the key of " + named(*(loser.memory.id for loser in losers)) + ", which it replaces."
    edit.record(winner, MEMORY_STATUS_ACTIVE, why, actor=AUDITOR)
    return [loser.memory.standing for loser in losers]
