"""A memory that loses a clash of triples loses only those at issue. Someone who moves house is still banned."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from veche_pipeline.memory.rules.admitted import placed_rule_facts, rule_facts, unreplaced_facts
from veche_pipeline.memory.rules.translation import translated
from veche_pipeline.memory.store.records import individuals
from veche_pipeline.memory.store.sameness import share_key
from veche_schemas.v1.memory_pb2 import Memory
from veche_schemas.v1.rules_pb2 import Fact

if TYPE_CHECKING:
    from veche_pipeline.teams.team import Team


class Loss(NamedTuple):
    """What a memory loses to another. With neither field set, it gives way as a whole."""

    # The triples that give way, by their place in its `facts`.
    places: tuple[int, ...] = ()
    # It has triples to keep, but the clash cannot be pinned on the others.
    is_unclear: bool = False


def loss_of(loser: Memory, winner: Memory, team: Team) -> Loss:
    """A triple gives way if the winner contradicts it, or gives its subject another value for that property."""
    held = placed_rule_facts(loser, team)
    # What only other teams read is none of this team's business, and stays.
    foreign = {at for at, fact in unreplaced_facts(loser).items() if not translated(fact, loser, team)}
    if len(held) + len(foreign) < 2 or share_key(loser, winner):
        return Loss()
    stated, knowledge = rule_facts(winner, team), team.ontology.knowledge()
    clashing = set(map(int, knowledge.clashes(stated, memories={str(at): [fact] for at, fact in held.items()})))
    updated = set(map(_attribute, stated))
    kept = foreign | {at for at, fact in held.items() if at not in clashing and _attribute(fact) not in updated}
    if not kept:
        return Loss()
    # Marking the winner wrong finds the loser again through an individual that both name.
    if not clashing or not {fact.subject for fact in stated} & individuals(loser.facts):
        return Loss(is_unclear=True)
    repeated = set(map(Fact.SerializeToString, stated))
    return Loss(tuple(at for at, fact in held.items() if at not in kept and fact.SerializeToString() not in repeated))


def mark_replaced(memory: Memory, places: Iterable[int], *, by: str) -> None:
    for place in places:
        memory.standing.replaced_facts.add(index=place, by=by)


def _attribute(fact: Fact) -> tuple[str, ...]:
    """What the triple gives a value for. An individual has many classes, so each is an attribute of its own."""
    return (fact.subject, fact.predicate, fact.object if fact.predicate == "a" else "")
