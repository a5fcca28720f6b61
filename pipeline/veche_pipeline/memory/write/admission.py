"""Checks a record at the edge, and gives it the form in which the write policy judges it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING

from google.protobuf.timestamp_pb2 import Timestamp

from veche_pipeline.core.names import DEFAULT_NAME, check_name
from veche_pipeline.memory.rules.translation import note_iris
from veche_pipeline.memory.store.masking import is_shared_by_operator
from veche_pipeline.memory.store.scopes import digest, fingerprint_of, folded, scope_of
from veche_pipeline.teams.memory_policy import MemoryPolicy
from veche_pipeline.text.dates import relative_times
from veche_pipeline.text.sensitive.personal import is_personal
from veche_schemas.enums import short_names
from veche_schemas.errors import Invalid
from veche_schemas.v1.memory_pb2 import (
    KIND_EPISODE,
    SENSITIVITY_INTERNAL,
    SENSITIVITY_PERSONAL,
    SENSITIVITY_PUBLIC,
    Memory,
    PassageOrigin,
)

if TYPE_CHECKING:
    from veche_pipeline.teams.team import Team

LONGEST_TEXT = 100_000
LONGEST_REFERENCE = 4096
MOST_ITEMS = 10_000

_NAMES = ("id", "tenant", "user", "project", "session", "key", "author", "thread", "task_id", "team")
_ENUMS = {
    field.name: short_names(field.enum_type)
    for field in Memory.DESCRIPTOR.fields
    if field.enum_type and field.name not in ("status", "raised_from")
}
# The years 2 to 9998, which leaves room for arithmetic.
_SECONDS = range(-62_104_060_800, 253_370_764_800)


@dataclass(slots=True)
class Proposal:
    memory: Memory
    # Of the record as it was sent, to tell a repeat from a reused id.
    fingerprint: bytes
    sent_at: datetime
    team: Team
    vector: bytes | None = None
    # Those of the other teams whose rules would read it.
    other_policies: Sequence[MemoryPolicy] = ()


def admit(record: Memory, *, team: Team, sent_at: datetime) -> Proposal:
    """Raises Invalid with the field at fault. The record itself is left as it is."""
    check(record)
    if record.facts:
        team.ontology.validate(record.facts)
    memory = Memory()
    memory.CopyFrom(record)
    for field in ("status", "standing", "raised_from", "decision", "row", "iris"):
        memory.ClearField(field)
    memory.DiscardUnknownFields()
    memory.sensitivity = memory.sensitivity or SENSITIVITY_INTERNAL
    memory.team = "" if team.served_as == DEFAULT_NAME else team.served_as
    fingerprint = fingerprint_of(memory)
    note_iris(memory, team)
    if not memory.HasField("observed_at"):
        memory.observed_at.FromDatetime(sent_at)
    if (
        memory.sensitivity < SENSITIVITY_PERSONAL
        and not _is_published(memory)
        and is_personal("\n".join(contents(memory)))
    ):
        memory.raised_from, memory.sensitivity = memory.sensitivity, SENSITIVITY_PERSONAL
    return Proposal(memory, fingerprint, sent_at, team)


def _is_published(memory: Memory) -> bool:
    """An operator may publish the firm's own mailbox or hotline, but not a detail taken from another memory."""
    return memory.sensitivity == SENSITIVITY_PUBLIC and is_shared_by_operator(memory) and not memory.derived_from


def wording_of(memory: Memory) -> bytes:
    """Finds the memories that may say the same. `sameness.say_the_same` tells whether they do.

    The same words in another conversation are another episode, and "tomorrow" on another day is another day.
    """
    occasion = [memory.thread, memory.author] if memory.kind == KIND_EPISODE and memory.thread else []
    # Each document keeps its own passage, or a new edition of one would take it from the other.
    occasion += [memory.origin.document] if memory.origin.document else []
    if relative_times(memory.text):
        occasion.append(memory.observed_at.ToDatetime().date().isoformat())
    return digest(scope_of(memory), str(memory.kind), folded(memory.text), *occasion)


def contents(memory: Memory) -> Iterator[str]:
    """What the memory says, in its text and in its triples."""
    # A text of one word, such as a password, says what it is only through its key.
    yield f"{memory.key}: {memory.text}" if memory.key and " " not in memory.text else memory.text
    for fact in memory.facts:
        if fact.value.string_value:
            yield f"{fact.predicate}: {fact.value.string_value}"


def check(record: Memory) -> None:
    """Raises Invalid unless the record is well formed."""
    for field in _NAMES:
        check_name(getattr(record, field), field, required=field in ("id", "tenant"))
    for field, names in _ENUMS.items():
        number = getattr(record, field)
        if number not in names or (not number and field != "sensitivity"):
            raise Invalid(f"must be one of {', '.join(list(names.values())[1:])}", field=field)
    if not record.text.strip():
        raise Invalid("is required", field="text")
    _check_sizes(record)
    if record.HasField("origin"):
        check_origin(record.origin, "origin")
    for field in ("observed_at", "expires_at"):
        moment: Timestamp = getattr(record, field)
        if moment.seconds not in _SECONDS or not 0 <= moment.nanos < 10**9:
            raise Invalid("must lie between the years 2 and 9998", field=field)
    if record.HasField("certainty") and not 0 <= record.certainty <= 1:
        raise Invalid("must be from 0 to 1", field="certainty")


def check_origin(origin: PassageOrigin, field: str) -> None:
    """A document's name may be a path, so it may be longer than other names."""
    if not origin.document.strip() or len(origin.document) > LONGEST_REFERENCE or "\0" in origin.document:
        raise Invalid(f"must be a name of 1 to {LONGEST_REFERENCE:,} characters", field=f"{field}.document".lstrip("."))
    check_name(origin.edition, f"{field}.edition".lstrip("."))


def _check_sizes(record: Memory) -> None:
    for field, most, unit in (
        ("text", LONGEST_TEXT, "characters"),
        ("source_ref", LONGEST_REFERENCE, "characters"),
        ("facts", MOST_ITEMS, "items"),
        ("tags", MOST_ITEMS, "items"),
        ("derived_from", MOST_ITEMS, "items"),
    ):
        if (size := len(getattr(record, field))) > most:
            raise Invalid(f"has {size:,} {unit}, and the limit is {most:,}", field=field)
    for field in ("tags", "derived_from"):
        for at, name in enumerate(getattr(record, field)):
            check_name(name, f"{field}[{at}]")
