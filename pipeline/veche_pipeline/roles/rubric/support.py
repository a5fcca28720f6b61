"""Whether some text bears out a claim. This is the check behind the critic, synthesis and `veche verify`."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from veche_pipeline.models.small import CONTRADICTION, ENTAILMENT, Nli
from veche_pipeline.roles.sources import Source, reading
from veche_pipeline.text import is_english, sentences, terms
from veche_pipeline.text.statements import numbers
from veche_schemas.v1.result_pb2 import VERDICT_CONTRADICTED, VERDICT_SUPPORTED, VERDICT_UNSUPPORTED, Verdict

Place = tuple[Source, int]  # A sentence, by its position in its source.

MOST_SENTENCES = 12
_MOST_QUOTES = 3
_LEAST_OVERLAP = 0.3


@dataclass(frozen=True)
class Support:
    verdict: Verdict.ValueType
    reason: str
    places: Sequence[Place] = ()

    @property
    def holds(self) -> bool:
        return self.verdict == VERDICT_SUPPORTED


async def check_support(
    claim: str, sources: Sequence[Source], nli: Nli | None, *, cited: Collection[Place] = ()
) -> Support:
    """Every sentence of the claim must hold. `cited` is tried first, but the evidence may come from any source."""
    statements = sentences(claim)
    if not 0 < len(statements) <= MOST_SENTENCES:
        return Support(VERDICT_UNSUPPORTED, f"A claim has from 1 to {MOST_SENTENCES} sentences.")
    supports = []
    for statement in statements:
        supports.append(await _check_statement(statement, sources, nli, cited))
        if not supports[-1].holds:
            return supports[-1]
    places = dict.fromkeys(place for support in supports for place in support.places)
    return Support(VERDICT_SUPPORTED, supports[-1].reason, list(places))


async def _check_statement(
    statement: str, sources: Sequence[Source], nli: Nli | None, cited: Collection[Place]
) -> Support:
    places = _verbatim(statement, cited) or await reading(sources, lambda: closest(statement, sources, cited))
    if verbatim := _verbatim(statement, places):
        return Support(VERDICT_SUPPORTED, "The evidence says it word for word.", verbatim)
    premise = premise_of(places)
    claimed = terms(statement)
    overlap = len(set(claimed) & set(terms(premise))) / max(len(set(claimed)), 1)
    if overlap < _LEAST_OVERLAP:  # NLI would call half of such pairs contradictions.
        return Support(VERDICT_UNSUPPORTED, "The evidence is about something else.", places)
    if nli and is_english(statement) and is_english(premise):
        odds = (await nli.judge([(premise, statement)]))[0]
        if odds[CONTRADICTION] > 0.5:
            return Support(VERDICT_CONTRADICTED, "The evidence says otherwise.", places)
        follows = odds[ENTAILMENT] > 0.5
    else:
        follows = False
    if missing := sorted(numbers(statement) - numbers(premise)):
        return Support(VERDICT_UNSUPPORTED, f"The evidence does not have the number {missing[0]}.", places)
    if follows:
        return Support(VERDICT_SUPPORTED, "It follows from the evidence.", places)
    return Support(VERDICT_UNSUPPORTED, "The evidence does not bear all of it out.", places)


def closest(statement: str, sources: Sequence[Source], cited: Collection[Place] = ()) -> list[Place]:
    """The few sentences that together hold most of the statement's terms, in reading order."""
    wanted = set(terms(statement, unigrams=True))
    candidates = [
        ((source, position), shared | wanted.intersection(source.title_terms), len(found))
        for source in sources
        for position, found in enumerate(source.sentence_terms)
        if (shared := wanted.intersection(found))
    ]
    if verbatim := _verbatim(statement, [place for place, shared, _ in candidates if shared == wanted]):
        return verbatim
    chosen: list[Place] = []
    while candidates and len(chosen) < _MOST_QUOTES:
        place, shared, _ = max(candidates, key=lambda c: (len(c[1] & wanted), c[0] in cited, c[0][0].trust, -c[2]))
        if not shared & wanted:
            break
        chosen.append(place)
        wanted -= shared
    return sorted(chosen, key=lambda place: (sources.index(place[0]), place[1]))


def premise_of(places: Sequence[Place]) -> str:
    """The sentences under their titles, which tell whom "it" and "she" mean."""
    pieces, previous = [], None
    for source, position in places:
        pieces += [f"{source.title}:"] * (source is not previous and bool(source.title)) + [source.sentences[position]]
        previous = source
    return " ".join(pieces)


def _verbatim(statement: str, places: Collection[Place]) -> list[Place]:
    """Only a whole sentence counts: "refunds are given" is also a verbatim piece of "No refunds are given"."""
    wanted = _plain(statement)
    return next(([(source, at)] for source, at in places if _plain(source.sentences[at]) == wanted), [])


def _plain(sentence: str) -> list[str]:
    return sentence.casefold().rstrip(".。").split()
