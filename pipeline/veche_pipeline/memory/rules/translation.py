"""Teams share a tenant's memory, and each has its own short names. A triple belongs to those that have its IRI."""

from __future__ import annotations

from typing import TYPE_CHECKING

from veche_ontology.language.facts import MEMBERSHIP
from veche_ontology.language.names import local_name
from veche_pipeline.core.names import DEFAULT_NAME
from veche_pipeline.memory.store.records import writing_team
from veche_schemas.v1.memory_pb2 import Memory
from veche_schemas.v1.rules_pb2 import Fact

if TYPE_CHECKING:
    from veche_pipeline.teams.team import Team


def note_iris(memory: Memory, team: Team) -> None:
    """Records what the names in its triples stand for in the team that writes it."""
    iri_of, iris = team.ontology.vocabulary.iri_of, memory.iris
    for term in {*map(term_of, memory.facts)}:
        if iri := iri_of(term):
            iris[term] = iri


def term_of(fact: Fact) -> str:
    """Its property, or the class that it puts its subject in."""
    return fact.object if fact.predicate in MEMBERSHIP else fact.predicate


def needs_no_translation(memory: Memory, team: Team) -> bool:
    """The usual case, and quick to tell."""
    iris, iri_of = memory.iris, team.ontology.vocabulary.iri_of
    return writing_team(memory) == team.served_as and all(iri_of(term) == iris[term] for term in iris)


def translated(fact: Fact, memory: Memory, team: Team) -> Fact | None:
    """One of the memory's triples in the team's own words. None if it is only for other teams.

    A team's own triple is never left out in silence. If its ontology has lost the IRI, the reasoner is given a name
    that it cannot use, and so tells the tasks that the triple concerns.
    """
    term, writer, vocabulary = term_of(fact), writing_team(memory), team.ontology.vocabulary
    iri = memory.iris.get(term)
    if not memory.iris and writer == DEFAULT_NAME and team.release_vocabulary:
        iri = team.release_vocabulary.iri_of(term)
    if iri and (name := vocabulary.names_by_iri.get(iri)):
        return _respelt(fact, name)
    if writer != team.served_as:
        return None
    if iri is None:
        return fact
    namespace = iri.removesuffix(local_name(iri))
    if namespace in vocabulary.namespaces or namespace in team.config.memory.former_namespaces:
        return _respelt(fact, local_name(iri))
    return _respelt(fact, f"<{iri}>")


def _respelt(fact: Fact, name: str) -> Fact:
    if name == term_of(fact):
        return fact
    respelt = Fact()
    respelt.CopyFrom(fact)
    setattr(respelt, "object" if fact.predicate in MEMBERSHIP else "predicate", name)
    return respelt
