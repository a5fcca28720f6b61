"""Conflict: each one is settled by a stated rule, or reported as open."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from itertools import chain

from veche_ontology import Wording
from veche_pipeline.memory.store.records import is_dated_ahead
from veche_pipeline.roles.parts import Backed
from veche_pipeline.roles.rubric.backing import mention
from veche_pipeline.text import terms
from veche_pipeline.text.denials import has_denial
from veche_pipeline.text.statements import numbers
from veche_schemas.v1.memory_pb2 import Memory
from veche_schemas.v1.result_pb2 import (
    RESOLUTION_CORROBORATION,
    RESOLUTION_OPEN,
    RESOLUTION_RANK,
    RESOLUTION_RECENCY,
    RESOLUTION_RULES,
    RESOLUTION_TRUST,
    Conflict,
    Resolution,
)
from veche_schemas.v1.rules_pb2 import TRUTH_FALSE, TRUTH_TRUE, Conclusion


@dataclass(frozen=True)
class Settlement:
    conflict: Conflict
    sides: Sequence[Backed]
    dropped: Sequence[Backed]

    @property
    def dispute(self) -> str:
        return f"{' contradicts '.join(map(mention, self.conflict.claims))}. Look for what settles it."


def settle(pairs: Sequence[tuple[Backed, Backed]], now: datetime) -> list[Settlement]:
    """One settlement for each pair of contradicting statements, however many sources and specialists repeat them."""
    rivals: dict[Backed, list[Backed]] = {}
    for one, other in pairs:
        rivals.setdefault(one, []).append(other)
        rivals.setdefault(other, []).append(one)

    def camp(member: Backed, rival: Backed) -> list[Backed]:
        """`member` first, then those that also contradict `rival` and do not contradict `member`."""
        return [member, *(ally for ally in rivals[rival] if ally is not member and ally not in rivals[member])]

    settlements: dict[frozenset[Backed], Settlement] = {}
    for one, other in pairs:
        camps = camp(one, other), camp(other, one)
        settlements.setdefault(frozenset(camps[0] + camps[1]), _settle_between(*camps, now))
    return list(settlements.values())


def _settle_between(first: list[Backed], second: list[Backed], now: datetime) -> Settlement:
    sides, observed = first + second, partial(_observed, now=now)
    measures: list[tuple[Resolution.ValueType, str, Callable[[list[Backed]], int]]] = [
        (RESOLUTION_TRUST, "its source is more trusted", _trust),
        (
            RESOLUTION_RECENCY,
            "it was observed later",
            observed if observed(first) and observed(second) else _nothing,
        ),
        (RESOLUTION_CORROBORATION, "more sources agree with it", _witnesses),
        (RESOLUTION_RANK, "its specialist has the higher rank", _rank if _apart(first, second) else _nothing),
    ]
    for resolution, because, measure in measures:
        if measure(first) != measure(second):
            losers, winners = sorted((first, second), key=measure)
            winner, loser = max(winners, key=lambda backed: measure([backed])).claim, losers[0].claim
            detail = f"{mention(winner)} stands against {mention(loser)}, because {because}."
            return Settlement(Conflict(claims=[winner, loser], resolution=resolution, detail=detail), sides, losers)
    claims = [first[0].claim, second[0].claim]
    detail = f"Nothing decides between {mention(claims[0])} and {mention(claims[1])}."
    return Settlement(Conflict(claims=claims, resolution=RESOLUTION_OPEN, detail=detail), sides, sides)


def _trust(camp: list[Backed]) -> int:
    return max(min(source.trust for source in backed.sources) for backed in camp)


def _observed(camp: list[Backed], *, now: datetime) -> int:
    """In microseconds, or 0 for documents. A date in the future counts as the earliest, whenever it was written."""
    memories = [source.memory for backed in camp for source in backed.sources if source.memory]
    return max((1 if is_dated_ahead(each, now) else _last_seen(each) for each in memories), default=0)


def _last_seen(memory: Memory) -> int:
    return max(memory.observed_at.ToMicroseconds(), memory.standing.last_observed_at.ToMicroseconds())


def _witnesses(camp: list[Backed]) -> int:
    return len({backed.sources[0].text for backed in camp})  # A copy of a document is no second witness.


def _rank(camp: list[Backed]) -> int:
    return max(backed.agent.rank for backed in camp)


def _apart(first: list[Backed], second: list[Backed]) -> bool:
    """A specialist that reported both sides has taken neither."""
    leaders = [max(camp, key=lambda backed: backed.agent.rank).agent.name for camp in (first, second)]
    return all(backed.agent.name != leaders[0] for backed in second) or all(b.agent.name != leaders[1] for b in first)


def _nothing(camp: list[Backed]) -> int:
    return 0


def overrule(claims: Sequence[Backed], conclusions: Sequence[Conclusion], wording: Wording) -> list[Settlement]:
    """Claims that use the ontology's labels for an ask's terms to say the opposite of what the rules concluded."""
    settlements = []
    for conclusion in conclusions:
        if conclusion.truth not in (TRUTH_TRUE, TRUTH_FALSE) or has_denial(conclusion.ask):
            continue
        if "?" in conclusion.ask and "->" not in conclusion.ask:
            continue
        synonyms = wording.synonyms(conclusion.ask)
        for backed in claims:
            text = backed.claim.text
            said = {term for term in terms(text) if not has_denial(term)}
            opposite = has_denial(text) == (conclusion.truth == TRUTH_TRUE)
            same_words = _uses_only(said, synonyms) and numbers(text) <= numbers(conclusion.ask)
            if opposite and same_words and not backed.observed:
                detail = f"{mention(backed.claim)} is overruled by the rules. {wording.conclusion(conclusion)}"
                conflict = Conflict(claims=[backed.claim], resolution=RESOLUTION_RULES, detail=detail)
                settlements.append(Settlement(conflict, (), [backed]))
    return settlements


def _uses_only(said: set[str], synonyms: Sequence[Sequence[str]]) -> bool:
    """Whether it has some wording of each term, and at most one word more."""
    used = [[way for way in map(set, map(terms, ways)) if way <= said] for ways in synonyms]
    return bool(used) and all(used) and len(said.difference(*chain.from_iterable(used))) <= 1
