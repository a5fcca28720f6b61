"""From the events of an input into memory to changes of its rows. Nothing here stores."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import TYPE_CHECKING, Any

from veche_ontology.contradictions import contradict_only_by_two_values, may_contradict
from veche_ontology.language.vocabulary import Vocabulary
from veche_pipeline.formats import connect, debezium
from veche_pipeline.formats.connect import Schema
from veche_pipeline.formats.debezium import Row
from veche_pipeline.formats.decoding import Decoded, Headers
from veche_pipeline.memory.changes.columns import Columns
from veche_pipeline.memory.changes.events import ChangeEvent, Effect, RowChange, RowName
from veche_pipeline.memory.changes.order import StreamPosition
from veche_pipeline.memory.changes.versions import RowVersions
from veche_pipeline.memory.store.scopes import thread_of, thread_of_row
from veche_pipeline.teams.inputs.values import as_text
from veche_schemas.errors import Failure, Invalid
from veche_schemas.v1.memory_pb2 import Memory

if TYPE_CHECKING:
    from veche_pipeline.formats.registry import Registry
    from veche_pipeline.teams.inputs.config import FactField
    from veche_pipeline.teams.inputs.mapping import MappedRow
    from veche_pipeline.teams.team import Team

_EFFECTS = {debezium.DELETE: Effect.DELETE, debezium.TRUNCATE: Effect.TRUNCATE, debezium.MESSAGE: Effect.NOTHING}
# What Debezium's ExtractNewRecordState adds to a flattened row.
_DELETED = "__deleted"


@dataclass(slots=True)
class _Reading:
    """An event on its way to a change. Without a payload, it has no step left to take."""

    change: RowChange
    payload: Any = None
    schema: Schema | None = None
    mapped: MappedRow = field(init=False)
    draft: Memory = field(init=False)


class ChangeReader:
    """Serves one input of one version of a team."""

    def __init__(self, team: Team, name: str) -> None:
        self.mapping = team.inputs[name]
        self.versions = RowVersions(team, self.mapping)
        self.is_debezium = self.mapping.config.format == "debezium"
        config, ontology = self.mapping.config, team.ontology
        stated = [*_predicates(config.of_class, config.facts, ontology.vocabulary)]
        self.may_clash = may_contradict(ontology.closure.program, stated)
        self._needs_two_values = contradict_only_by_two_values(ontology.closure, stated)
        self._columns = Columns(self.mapping, team)
        self._salt = self.versions.input_digest.to_bytes(8)

    async def read(self, events: Sequence[ChangeEvent], registry: Registry | None) -> list[RowChange]:
        """An event that does not fit gives a change with an error. Raises Unavailable while the registry is away."""
        readings = [await self._opened(event, registry) for event in events]
        # Taking each step for all the events is a fifth quicker than taking all the steps for each.
        for step in (self._interpret, self._map, self._draft, self._admit):
            for reading in readings:
                if reading.payload is not None:
                    try:
                        step(reading)
                    except Failure as failure:
                        self._fail(reading, failure)
        return [reading.change for reading in readings]

    def may_contradict_itself(self, row: Memory) -> bool:
        """Most rows cannot, and asking the reasoner would take a tenth of their time."""
        facts = row.facts
        return not self._needs_two_values or len({(fact.subject, fact.predicate) for fact in facts}) < len(facts)

    async def _opened(self, event: ChangeEvent, registry: Registry | None) -> _Reading:
        position = StreamPosition(event.partition, None if event.partition is None else event.offset, event.sent_ms)
        key = int.from_bytes(blake2b(event.key, digest_size=8, salt=self._salt).digest()) >> 1 if event.key else None
        reading = _Reading(RowChange(Effect.PUT, event, position, key))
        try:
            reading.payload, reading.schema = await self._decoded(event.value, event.headers, registry)
            if reading.payload is None:
                await self._tombstone(reading.change, registry)
        except Failure as failure:
            reading.change.error = failure
        return reading

    async def _decoded(
        self, value: object, headers: Headers, registry: Registry | None
    ) -> tuple[object, Schema | None]:
        if isinstance(value, Invalid):
            raise value
        if isinstance(value, bytes):
            value = await self.mapping.decoder.decode_with_schema(value, headers, registry)
        event, avro_schema = value if isinstance(value, Decoded) else (value, None)
        return (event, connect.schema_from_avro(avro_schema)) if avro_schema else connect.unwrapped(event)

    def _interpret(self, reading: _Reading) -> None:
        """Leaves the row as the payload, if the event stores one."""
        payload, reading.payload = reading.payload, None
        if self.is_debezium:
            reading.schema = reading.schema and connect.field_schemas(reading.schema).get("after")
            reading.payload = self._envelope(reading.change, payload, reading.schema)
        elif not isinstance(payload, dict):
            self.mapping.key(payload)  # It raises, and says what was found in place of an object.
        elif payload.get(_DELETED) in ("true", True):
            self._delete(reading.change, payload, reading.schema)
        else:
            reading.payload = payload

    def _envelope(self, change: RowChange, payload: object, schema: Schema | None) -> Row | None:
        operation, before, after, emitted_ms, changed_ms, log_position = debezium.read_envelope(payload)
        partition, offset, sent_ms = change.position[:3]
        is_state = operation == debezium.SNAPSHOT
        change.position = StreamPosition(partition, offset, sent_ms, emitted_ms, changed_ms, log_position, is_state)
        change.effect = _EFFECTS.get(operation, Effect.PUT)
        if change.effect is Effect.DELETE:
            self._delete(change, _required(before, "before"), schema)
        if change.effect is not Effect.PUT:
            return None
        if before and not change.key:
            with suppress(Invalid):  # By default, `before` holds too little to name the row.
                change.renamed_from = self._name(before, schema)
        after = _required(after, "after")
        if left_out := self._columns.unavailable(after):
            after = after | {name: before[name] for name in left_out if before and before.get(name)}
            change.unchanged = self._columns.properties_from(self._columns.unavailable(after))
        return after

    def _map(self, reading: _Reading) -> None:
        mapping = self._columns.mapping_without(tuple(reading.change.unchanged))
        reading.mapped = mapping.row(self._columns.decode(reading.payload, reading.schema))

    def _draft(self, reading: _Reading) -> None:
        reading.draft = self.versions.draft(reading.mapped)

    def _admit(self, reading: _Reading) -> None:
        change, memory = reading.change, self.versions.admitted(reading.draft)
        change.subject, change.memory = reading.mapped.subject, memory
        change.name = RowName(memory.tenant, thread_of(memory))

    def _fail(self, reading: _Reading, failure: Failure) -> None:
        row, reading.payload, reading.change.error = reading.payload, None, failure
        if row is not None:
            with suppress(Failure):  # The first fault is the one to report.
                self._salvage(reading.change, self._columns.decode(row, reading.schema, only_names=True))

    def _salvage(self, change: RowChange, row: Row) -> None:
        """Finds which row the event is about, so that what was known of it does not stay in force."""
        tenant, id_ = self.mapping.key(row)
        change.name, change.subject = self._named(tenant, id_), self.versions.subject_of(id_)
        mapping = self._columns.mapping_without(tuple(self.mapping.config.facts))
        change.memory = self.versions.admitted(self.versions.draft(mapping.row(row)))

    def _delete(self, change: RowChange, row: Row, schema: Schema | None) -> None:
        change.effect = Effect.DELETE
        change.name = self._name(row, schema)

    async def _tombstone(self, change: RowChange, registry: Registry | None) -> None:
        change.effect = Effect.TOMBSTONE
        if self.is_debezium:
            change.position = change.position._replace(changed_ms=change.position.sent_ms, is_state=True)
        if not (key := change.event.key):
            raise Invalid("a message without a value deletes the row with its key, and this one has no key")
        # Any key finds the row that came under it. What it says matters only for a row that came from elsewhere.
        with suppress(Invalid, ValueError):
            is_structured = key[0] in b'\0{"'
            said, schema = await self._decoded(key if is_structured else key.decode(), (), registry)
            config = self.mapping.config
            if isinstance(said, dict):
                change.name = self._name(said, schema)
            elif config.tenant:
                change.name = self._named(config.tenant, config.prefix + as_text(said).strip())

    def _name(self, row: Row, schema: Schema | None) -> RowName:
        return self._named(*self.mapping.key(self._columns.decode(row, schema, only_names=True)))

    def _named(self, tenant: str, id_: str) -> RowName:
        return RowName(tenant, thread_of_row(tenant, self.versions.digest_of(id_)))


def _predicates(of_class: str, facts: Mapping[str, FactField], vocabulary: Vocabulary) -> Iterator[str]:
    """The classes and the properties that a mapping states."""
    if of_class:
        yield vocabulary.a_class(of_class).name
    for name, each in facts.items():
        yield vocabulary.a_property(name).name
        yield from _predicates(each.of_class, each.facts, vocabulary)


def _required(row: Row | None, name: str) -> Row:
    if row is None:
        raise Invalid("is missing or null, so the event has no row", field=name)
    return row
