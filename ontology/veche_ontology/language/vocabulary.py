"""The classes and properties that facts, rules and asks may use."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from veche_ontology.language.datatypes import DATATYPES, Datatype
from veche_ontology.language.names import Names, local_name, nearest
from veche_ontology.language.rules import AS_CLASS, DIFFERENT_FROM, ESCALATE, NOTHING, SAME_AS, THING, VIOLATION


@dataclass(frozen=True)
class Class:
    name: str
    label: str = ""
    comment: str = ""
    parents: tuple[str, ...] = ()
    synonyms: tuple[str, ...] = ()
    """Its other labels, in any language."""


@dataclass(frozen=True)
class Property:
    name: str
    takes: Literal["individual", "value", "either"]
    label: str = ""
    comment: str = ""
    domains: tuple[str, ...] = ()
    ranges: tuple[str, ...] = ()
    datatypes: tuple[Datatype, ...] = field(default=(), repr=False)
    """Each value must belong to all of these."""
    synonyms: tuple[str, ...] = ()


_OWL = "http://www.w3.org/2002/07/owl#"
_TEXT = (DATATYPES["PlainLiteral"],)
_BUILT_IN: list[Class | Property] = [
    Class(THING),
    Class(NOTHING),
    Property(SAME_AS, "individual"),
    Property(DIFFERENT_FROM, "individual"),
    *(Property(name, "value", ranges=("string",), datatypes=_TEXT) for name in (VIOLATION, ESCALATE)),
]
_ALIASES = {
    "Thing": THING,
    "Nothing": NOTHING,
    **dict.fromkeys(("owl:sameAs", "SameAs"), SAME_AS),
    **dict.fromkeys(("owl:differentFrom", "DifferentFrom"), DIFFERENT_FROM),
}


class Vocabulary:
    def __init__(
        self, terms: Iterable[Class | Property], names: Names, individuals: Names, annotations: Iterable[str] = ()
    ) -> None:
        """`annotations` name properties such as rdfs:label, which can be asked for but take no part in axioms."""
        self._annotations = {name: Property(name, "either") for name in annotations}
        declared = {term.name: term for term in terms}
        self.classes = {name: term for name, term in declared.items() if isinstance(term, Class)}
        self.properties = {name: term for name, term in declared.items() if isinstance(term, Property)}
        self.names = names
        self.individuals = individuals
        self.terms = {term.name: term for term in _BUILT_IN} | declared
        """The declared and the built-in ones, by name."""
        self.reported = (VIOLATION,) if ESCALATE in declared else (VIOLATION, ESCALATE)
        """The properties that a verdict reports without being asked."""

    @cached_property
    def iris(self) -> dict[str, str]:
        """Of the classes and properties that mean the same in any ontology that has them, by name."""
        return {SAME_AS: _OWL + "sameAs", DIFFERENT_FROM: _OWL + "differentFrom"} | self.names.iris()

    @cached_property
    def names_by_iri(self) -> dict[str, str]:
        return {iri: name for name, iri in self.iris.items()}

    @cached_property
    def namespaces(self) -> set[str]:
        return {iri.removesuffix(local_name(iri)) for iri in self.iris.values()}

    def iri_of(self, spelling: str) -> str | None:
        """None for a name that it does not know, and for those such as `violation` that have no IRI."""
        if iri := self.iris.get(spelling):
            return iri
        with suppress(ValueError):
            return self.iris.get(term.name.removesuffix(AS_CLASS)) if (term := self.find(spelling)) else None
        return None

    def find(self, spelling: str) -> Class | Property | None:
        if term := self.terms.get(spelling) or self.terms.get(_ALIASES.get(spelling, "")):
            return term
        name = self.names.resolve(spelling)
        return self.terms.get(name) or self._annotations.get(name)

    def a_class(self, spelling: str) -> Class:
        """Raises ValueError, offering the nearest name."""
        term = self.find(spelling)
        if isinstance(term, Class):
            return term
        if term and term.name + AS_CLASS in self.classes:
            return self.classes[term.name + AS_CLASS]
        if term:
            raise ValueError(f"{spelling} is a property, not a class")
        raise ValueError(f"the ontology declares no class {spelling}{nearest(spelling, self.classes)}")

    def a_property(self, spelling: str) -> Property:
        """Raises ValueError, offering the nearest name."""
        term = self.find(spelling)
        if isinstance(term, Property):
            return term
        if term:
            raise ValueError(f"{spelling} is a class, not a property")
        known = [*self._annotations, *(name for name, other in self.terms.items() if isinstance(other, Property))]
        raise ValueError(f"the ontology declares no property {spelling}{nearest(spelling, known)}")
