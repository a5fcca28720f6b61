"""The facts of an event, from a mapping that is checked against the ontology once."""

from collections.abc import Iterator, Mapping
from typing import TypeAlias

from google.protobuf.internal.containers import RepeatedCompositeFieldContainer

from veche_ontology import Ontology
from veche_ontology.language import times
from veche_pipeline.formats.unreadable import kind_of
from veche_pipeline.teams.inputs.config import FactField
from veche_pipeline.teams.inputs.individuals import escape, individual_for, item_name
from veche_pipeline.teams.inputs.paths import Finder, compile_path
from veche_pipeline.teams.inputs.values import ValueWriter, as_text
from veche_pipeline.teams.yaml_file import Location
from veche_schemas.errors import Invalid
from veche_schemas.v1.rules_pb2 import Fact

Facts: TypeAlias = "RepeatedCompositeFieldContainer[Fact]"
"""A message's own list. Filling it in place saves a copy of each fact."""

MOST_FACTS = 100_000
MISSING = "is missing or null"


def text_at(find: Finder, path: str, event: object, *, optional: bool = False) -> str:
    """Without the spaces around it, such as a fixed-width column's. Raises Invalid, naming the path."""
    try:
        value = find(event)
        text = "" if value is None else as_text(value).strip()
    except Invalid as invalid:
        raise Invalid(invalid.error.message, field=path) from None
    except ValueError as error:
        raise Invalid(str(error), field=path) from None
    if not (text or optional):
        raise Invalid(MISSING if value is None else "is empty", field=path)
    return text


class FactMapping:
    """The class and the facts of one individual. It takes a mapping in which `mapping_faults` finds nothing."""

    def __init__(self, of_class: str, facts: Mapping[str, FactField], ontology: Ontology) -> None:
        self._class = of_class
        self._properties = [_PropertyMapping(name, field, ontology) for name, field in facts.items()]

    def write(self, facts: Facts, subject: str, event: object) -> None:
        """Raises Invalid, naming the path within `event`."""
        if self._class:
            facts.add(subject=subject, predicate="a", object=self._class)
        for each in self._properties:
            each.write(facts, subject, event)


class _PropertyMapping:
    def __init__(self, name: str, field: FactField, ontology: Ontology) -> None:
        declared = ontology.vocabulary.a_property(name)
        self._name, self._path, self._optional, self._prefix = name, field.path, field.optional, field.prefix
        self._find = compile_path(field.path)
        self._vocabulary = ontology.vocabulary
        self._in_item_names = escape(declared.name)
        self._id = (compile_path(field.id), field.id) if field.id else None
        self._inner = FactMapping(field.of_class, field.facts, ontology)
        self._values = ValueWriter(ontology.reader.datatypes_of(declared.name), field.unit)
        links = declared.takes == "individual" or field.of_class or field.prefix
        self._write = self._object if field.facts or field.id else self._link if links else self._value

    def write(self, facts: Facts, subject: str, event: object) -> None:
        index = None
        try:
            found = self._find(event)
            if type(found) is list:
                if len(facts) + len(found) > MOST_FACTS:
                    raise Invalid(f"an event gives at most {MOST_FACTS:,} facts")
                for index, item in enumerate(found):
                    if item is None:
                        self._absent(MISSING)
                    else:
                        self._write(facts, subject, item, index)
            elif found is None:
                self._absent(MISSING)
            else:
                self._write(facts, subject, found, 0)
        except (Invalid, ValueError) as error:
            message, inner = (error.error.message, error.error.field) if isinstance(error, Invalid) else (error, "")
            path = self._path if index is None else f"{self._path}[{index}]"
            raise Invalid(str(message), field=f"{path}.{inner}" if inner else path) from None

    def _absent(self, message: str) -> None:
        if not self._optional:
            raise Invalid(message)

    def _value(self, facts: Facts, subject: str, value: object, index: int) -> None:
        self._values.write(facts.add(subject=subject, predicate=self._name), value)

    def _link(self, facts: Facts, subject: str, value: object, index: int) -> None:
        if id_ := as_text(value).strip():
            self._about(facts, subject, individual_for(self._prefix + id_, self._vocabulary), value)
        else:
            self._absent("is empty")

    def _object(self, facts: Facts, subject: str, value: object, index: int) -> None:
        if not isinstance(value, dict):
            raise Invalid(f"expected an object, but found {kind_of(value)}")
        if self._id:
            name = individual_for(self._prefix + text_at(*self._id, value), self._vocabulary)
        else:
            name = item_name(subject, self._in_item_names, index + 1)
        self._about(facts, subject, name, value)

    def _about(self, facts: Facts, subject: str, name: str, value: object) -> None:
        facts.add(subject=subject, predicate=self._name, object=name)
        self._inner.write(facts, name, value)


def mapping_faults(of_class: str, facts: Mapping[str, FactField], ontology: Ontology) -> Iterator[tuple[Location, str]]:
    try:
        if of_class:
            ontology.vocabulary.a_class(of_class)
    except ValueError as error:
        yield ("class",), str(error)
    for name, field in facts.items():
        for message in _property_faults(name, field, ontology):
            yield ("facts", name), message
        for location, message in mapping_faults(field.of_class, field.facts, ontology):
            yield ("facts", name, *location), message


def _property_faults(name: str, field: FactField, ontology: Ontology) -> Iterator[str]:
    try:
        declared = ontology.vocabulary.a_property(name)
    except ValueError as error:
        yield str(error)
        return
    if declared.takes == "value" and (field.of_class or field.facts or field.id or field.prefix):
        yield f"{name} is a data property, so it has no `class`, `facts`, `id` or `prefix`."
    if field.prefix and field.facts and not field.id:
        yield "`prefix` goes before an `id`, and there is none."
    if field.unit and not any(each.kind in times.KINDS for each in ontology.reader.datatypes_of(declared.name)):
        yield f"`unit` needs the range of {name} to be a date, a dateTime, a time or a duration."
