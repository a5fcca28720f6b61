"""From the events of an input into memory to changes of its rows. Nothing here stores."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from hashlib import blake2b
from typing import TYPE_CHECKING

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
    from veche_pipeline.teams.team import Team

_EFFECTS = {debezium.DELETE: Effect.DELETE, debezium.TRUNCATE: Effect.TRUNCATE, debezium.MESSAGE: Effect.NOTHING}
# What Debezium's ExtractNewRecordState adds to a flattened row.
_DELETED = "__deleted"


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

    async def read(self, event: ChangeEvent, registry: Registry | None) -> RowChange:
        """An event that does not fit gives a change with an error. Raises Unavailable while the registry is away."""
        position = StreamPosition(event.partition, None if event.partition is None else event.offset, event.sent_ms)
        key = int.from_bytes(blake2b(event.key, digest_size=8, salt=self._salt).digest()) >> 1 if event.key else None
        change = RowChange(Effect.PUT, event, position, key)
        try:
            payload, schema = await self._decoded(event.value, event.headers, registry)
            if payload is None:
                await self._tombstone(change, registry)
            elif self.is_debezium:
                self._envelope(change, payload, schema)
            elif not isinstance(payload, dict):
                self.mapping.key(payload)
            elif payload.get(_DELETED) in ("true", True):
                self._delete(change, payload, schema)
            else:
                self._put(change, payload, schema)
        except Failure as failure:
            change.error = failure
        return change

    def may_contradict_itself(self, row: Memory) -> bool:
        """Most rows cannot, and asking the reasoner would take a tenth of their time."""
        facts = row.facts
        return not self._needs_two_values or len({(fact.subject, fact.predicate) for fact in facts}) < len(facts)

    async def _decoded(
        self, value: object, headers: Headers, registry: Registry | None
    ) -> tuple[object, Schema | None]:
        if isinstance(value, Invalid):
            raise value
        if isinstance(value, bytes):
            value = await self.mapping.decoder.decode_with_schema(value, headers, registry)
        event, avro_schema = value if isinstance(value, Decoded) else (value, None)
        return (event, connect.schema_from_avro(avro_schema)) if avro_schema else connect.unwrapped(event)

    def _envelope(self, change: RowChange, payload: object, schema: Schema | None) -> None:
        operation, before, after, emitted_ms, changed_ms, log_position = debezium.read_envelope(payload)
        partition, offset, sent_ms = change.position[:3]
        is_state = operation == debezium.SNAPSHOT
        change.position = StreamPosition(partition, offset, sent_ms, emitted_ms, changed_ms, log_position, is_state)
        change.effect = _EFFECTS.get(operation, Effect.PUT)
        schema = schema and connect.field_schemas(schema).get("after")
        if change.effect is Effect.DELETE:
            self._delete(change, _required(before, "before"), schema)
        elif change.effect is Effect.PUT:
            if before and not change.key:
                with suppress(Invalid):  # By default, `before` holds too little to name the row.
                    change.renamed_from = self._name(before, schema)
            after = _required(after, "after")
            if left_out := self._columns.unavailable(after):
                after = after | {name: before[name] for name in left_out if before and before.get(name)}
                change.unchanged = self._columns.properties_from(self._columns.unavailable(after))
            self._put(change, after, schema)

    def _put(self, change: RowChange, row: Row, schema: Schema | None) -> None:
        try:
            mapping = self._columns.mapping_without(tuple(change.unchanged))
            mapped = mapping.row(self._columns.decode(row, schema))
            change.subject, change.memory = mapped.subject, self.versions.draft(mapped)
            change.name = RowName(mapped.tenant, thread_of(change.memory))
        except Failure:
            with suppress(Failure):  # The first fault is the one to report.
                self._salvage(change, self._columns.decode(row, schema, only_names=True))
            raise

    def _salvage(self, change: RowChange, row: Row) -> None:
        """Finds which row the event is about, so that what was known of it does not stay in force."""
        tenant, id_ = self.mapping.key(row)
        change.name, change.subject = self._named(tenant, id_), self.versions.subject_of(id_)
        mapping = self._columns.mapping_without(tuple(self.mapping.config.facts))
        change.memory = self.versions.draft(mapping.row(row))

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
    for name, field in facts.items():
        yield vocabulary.a_property(name).name
        yield from _predicates(field.of_class, field.facts, vocabulary)


def _required(row: Row | None, name: str) -> Row:
    if row is None:
        raise Invalid("is missing or null, so the event has no row", field=name)
    return row
