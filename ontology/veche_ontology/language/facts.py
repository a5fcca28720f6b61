"""Reads the Facts of tasks and memories, against the vocabulary."""

import copy
import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from google.protobuf.struct_pb2 import Value

from veche_ontology.language.datatypes import DATATYPES, Datatype, standard_datatype
from veche_ontology.language.names import nearest
from veche_ontology.language.rules import Triple
from veche_ontology.language.values import FALSE, TRUE, Term, number, text
from veche_ontology.language.vocabulary import Property, Vocabulary
from veche_schemas.errors import Invalid
from veche_schemas.v1.rules_pb2 import Fact

MEMBERSHIP = frozenset({"a", "rdf:type", "<http://www.w3.org/1999/02/22-rdf-syntax-ns#type>"})
_EXACT_BELOW = 2**53


class ValidFacts(NamedTuple):
    triples: list[Triple]
    faults: Sequence[tuple[Term, str]] = ()
    """The subject of each fact that could not be read, and why."""
    unknown: Sequence[tuple[str, Term]] = ()
    """Each property and subject whose values are not known. A fact with neither object nor value says so."""


class FactReader:
    def __init__(self, vocabulary: Vocabulary, implied_ranges: Mapping[str, Datatype]) -> None:
        """`implied_ranges` stand in where a property has no range of its own."""
        self._vocabulary = vocabulary
        self._individual: Callable[[str], str] = vocabulary.individuals.resolve
        self._expected = {name: (datatype,) for name, datatype in implied_ranges.items()} | {
            name: term.datatypes
            for name, term in vocabulary.terms.items()
            if isinstance(term, Property) and term.datatypes
        }

    def sharing_names(self) -> "FactReader":
        """A reader that keeps one copy of each name, which makes many facts smaller and quicker to compare."""
        reader = copy.copy(self)
        reader._individual = functools.cache(self._individual)
        return reader

    def datatypes_of(self, property_name: str) -> tuple[Datatype, ...]:
        """The first says how a string is read, and each must hold the value. None means that any value will do."""
        return self._expected.get(property_name, ())

    def read_valid(self, facts: Sequence[Fact]) -> ValidFacts:
        """For a memory, which was checked against the team version of its day and may not suit this one."""
        try:
            return ValidFacts(self.read(facts))
        except Invalid:
            triples: list[Triple] = []
        faults, unknown = [], []
        for fact in facts:
            try:
                if pair := self._unknown(fact):
                    unknown.append(pair)
                else:
                    triples += self.read([fact])
            except Invalid as invalid:
                readable = not invalid.error.field.endswith("subject")
                faults.append((self._individual(fact.subject) if readable else fact.subject, invalid.error.message))
        return ValidFacts(triples, faults, unknown)

    def _unknown(self, fact: Fact) -> tuple[str, Term] | None:
        if fact.object or fact.HasField("value"):
            return None
        try:
            return self._vocabulary.a_property(fact.predicate).name, self._individual(fact.subject)
        except ValueError:
            return None  # Reading it reports the fault.

    def read(self, facts: Iterable[Fact], path: str = "facts") -> list[Triple]:
        """Raises Invalid, naming the field at fault."""
        vocabulary = self._vocabulary
        classes, properties, individual = vocabulary.classes, vocabulary.properties, self._individual
        triples: list[Triple] = []
        spelling = subject = None
        part = ""
        try:
            for fact in facts:
                part = "subject"
                if (next_spelling := fact.subject) != spelling:
                    spelling, subject = next_spelling, individual(next_spelling)
                predicate, other = fact.predicate, fact.object
                if other and fact.HasField("value"):
                    part = "value"
                    raise ValueError("give an object or a value, not both")
                if predicate in MEMBERSHIP:
                    part = "object"
                    triples.append(((classes.get(other) or vocabulary.a_class(other)).name, subject, None))
                    continue
                part = "predicate"
                found = properties.get(predicate) or vocabulary.a_property(predicate)
                if other or found.takes == "individual":
                    part = "object"
                    if not other or found.takes == "value":
                        raise ValueError(_wrong_side(found))
                    triples.append((found.name, subject, individual(other)))
                else:
                    part = "datatype"
                    datatypes = self._expected.get(found.name, ())
                    if stated := fact.datatype:
                        datatypes = (named_datatype(stated), *found.datatypes)
                    part = "value"
                    triples.append((found.name, subject, _value(fact.value, datatypes)))
        except ValueError as error:
            raise Invalid(str(error), field=f"{path}[{len(triples)}].{part}") from None
        return triples


def _value(value: Value, datatypes: tuple[Datatype, ...]) -> Term:
    """The first datatype says how to read a string, and each must hold the result."""
    term: Term
    if (lexical := value.string_value) or (kind := value.WhichOneof("kind")) == "string_value":
        term = datatypes[0].read(lexical) if datatypes else text(lexical)
    elif kind == "number_value":
        term = _number(value.number_value)
    elif kind == "bool_value":
        term = TRUE if value.bool_value else FALSE
    else:
        raise ValueError("a value is required: one string, number or boolean")
    for datatype in datatypes:
        datatype.checked(term)
    return term


def named_datatype(name: str) -> Datatype:
    if datatype := standard_datatype(name.strip()):
        return datatype
    raise ValueError(f"{name[:80]} is not an XSD datatype{nearest(name, DATATYPES)}")


def _number(value: float) -> Term:
    if abs(value) >= _EXACT_BELOW:
        raise ValueError(f"{value!r} may have lost digits as a JSON number: send it as a string, with its datatype")
    return int(value) if value.is_integer() else number(value)


def _wrong_side(owner: Property) -> str:
    if owner.takes == "value":
        return f"{owner.name} is a data property, so it takes a `value` and no `object`"
    return f"{owner.name} links two individuals, so it takes an `object` and no `value`"
