"""Gives a claim its evidence: the sentences as the critic found them, never as a specialist typed them."""

from collections.abc import Sequence
from dataclasses import replace

from veche_pipeline.documents.passages import Passage
from veche_pipeline.engines.llm.builtin_tools import ask_rules
from veche_pipeline.evidence.in_place import in_place, worded
from veche_pipeline.evidence.sources import Place, reading
from veche_pipeline.roles.parts import Backed, Work
from veche_schemas.v1.result_pb2 import BASIS_PROVED, BASIS_QUOTED, Claim, Evidence

_MENTIONED_CHARACTERS = 200


async def back(claim: Claim, places: Sequence[Place], work: Work) -> Backed:
    sources = [source for source, _ in places]
    claim.evidence.extend(await reading(set(sources), lambda: [*map(_evidence, places)]))
    return Backed(claim, sources, work, places=places)


async def quoted(places: Sequence[Place], work: Work) -> Backed:
    """A claim in its sources' own words, with all that they need to keep their meaning.

    It is proved when they are the words of the rules' proofs.
    """
    proofs = {document.id for document in work.finding.sources if document.title == ask_rules.name}
    basis = BASIS_PROVED if all(source.ref in proofs for source, _ in places) else BASIS_QUOTED
    places = in_place(places)
    return await back(Claim(text=worded(places), basis=basis), places, work)


def in_reading_order(claims: Sequence[Backed]) -> list[Backed]:
    """Quotes from one passage change places to follow their source, and one that another holds whole is left out."""
    quotes = [each for each in claims if each.places and not each.is_concluded]
    if len(quotes) < 2:
        return list(claims)
    needless = [
        each for each in quotes if not each.short_answer and any(set(each.places) < set(o.places) for o in quotes)
    ]

    waiting = sorted((each for each in quotes if each not in needless), key=lambda each: each.places[-1][1])
    ordered = []
    for claim in (each for each in claims if each not in needless):
        if claim in quotes:
            waiting.remove(claim := next(each for each in waiting if _passage(each) is _passage(claim)))
        ordered.append(claim)
    return ordered


def best_first(quotes: Sequence[Backed]) -> list[Backed]:
    """Keeps a ranking's order, and the source's too. Steps read backwards would say something else.

    Where the two differ, the quotes from one passage become one claim. Its text follows the source, and its evidence
    is best first.
    """
    groups: dict[Passage, list[Backed]] = {}
    for quote in filter(lambda each: each.places, quotes):
        groups.setdefault(_passage(quote), []).append(quote)
    kept = list(quotes)
    for best, *others in groups.values():
        if (positions := [each.places[-1][1] for each in (best, *others)]) != sorted(positions):
            places = [*dict.fromkeys(place for each in (best, *others) for place in each.places)]
            claim = Claim(text=worded(in_place(places)), basis=best.claim.basis, evidence=map(_evidence, places))
            joined = replace(best, claim=claim, sources=[source for source, _ in places], places=places)
            kept = [joined if each is best else each for each in kept if each not in others]
    return kept


def _passage(quote: Backed) -> Passage:
    source, at = quote.places[-1]
    return source.passages[at].lead or source.passages[at]


def hint_of(claim: Claim, question: str) -> str:
    """What tells the place that a claim quotes from others with the same words."""
    if located := " ".join(evidence.location for evidence in claim.evidence).strip():
        return located
    return " ".join([question, claim.text, *(evidence.quote for evidence in claim.evidence)])


def mention(claim: Claim) -> str:
    """The claim's opening words, for an objection."""
    return f'"{claim.text[:_MENTIONED_CHARACTERS]}{"..." * (len(claim.text) > _MENTIONED_CHARACTERS)}"'


def _evidence(place: Place) -> Evidence:
    source, at = place
    return Evidence(ref=source.ref, quote=source.sentences[at], location=source.location(at))
