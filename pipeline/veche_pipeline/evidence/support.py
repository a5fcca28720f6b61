"""Whether some text bears out a claim. This is the check behind the critic, synthesis and `veche verify`."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from veche_pipeline.evidence.entailment import LEAST_OVERLAP, Comparison, Judgement
from veche_pipeline.evidence.in_place import as_read
from veche_pipeline.evidence.sources import Place, SourceText, reading
from veche_pipeline.models.small.pairs import Nli
from veche_pipeline.text import is_english, sentences, terms, words
from veche_schemas.v1.result_pb2 import VERDICT_SUPPORTED, VERDICT_UNSUPPORTED

MOST_SENTENCES = 20
CONNECTIVES = frozenset(terms("therefore thus however since although additionally furthermore meanwhile"))

# Stop words to a search, but not to a reader.
_COMMITTING = frozenset(words("can could will would should all any each some before after if or because"))
_MOST_QUOTES = 3
_NEIGHBOURS = 4
_LONGEST_FRAGMENT = 100


@dataclass(frozen=True)
class Support(Judgement):
    places: Sequence[Place] = ()

    @property
    def holds(self) -> bool:
        return self.verdict == VERDICT_SUPPORTED

    @property
    def quotes(self) -> list[str]:
        return [source.sentences[position] for source, position in self.places]

    def wording(self, claim: str) -> str:
        """The claim's words if the check is sure of them, they add none, and they are no mere excerpt.

        Otherwise the evidence's. NLI is sure that "can be refunded in 30 days" means "will be, in less than 90".
        """
        if self.quotes == [claim]:
            return claim
        quoted = " ".join(self.quotes)
        is_excerpt = " ".join(words(claim)) in " ".join(words(quoted))
        known = " ".join([quoted, *(source.title for source, _ in self.places)])
        adds = (set(terms(claim)) - set(terms(known)) - CONNECTIVES) or (
            _COMMITTING.intersection(words(claim)) - set(words(known))
        )
        return claim if self.sure and not (is_excerpt or adds) else quoted


async def check_support(
    claim: str, sources: Sequence[SourceText], nli: Nli | None, *, cited: Collection[Place] = ()
) -> Support:
    """Every sentence of the claim must hold. `cited` is preferred, but the evidence may come from any source."""
    if support := word_for_word(claim, cited):
        return support
    statements = sentences(claim)
    if not 0 < len(statements) <= MOST_SENTENCES:
        return Support(VERDICT_UNSUPPORTED, f"A claim must have from 1 to {MOST_SENTENCES} sentences.")
    supports = []
    for statement in statements:
        supports.append(await _check_statement(statement, sources, nli, cited))
        if not supports[-1].holds:
            return supports[-1]
    places = list(dict.fromkeys(place for support in supports for place in support.places))
    return Support(VERDICT_SUPPORTED, supports[-1].reason, all(support.sure for support in supports), places)


def word_for_word(claim: str, places: Collection[Place]) -> Support | None:
    """The quick case of `check_support`: one of `places` is the claim itself."""
    found = _verbatim(claim, places)
    return Support(VERDICT_SUPPORTED, "The evidence says it word for word.", True, found) if found else None


async def _check_statement(
    statement: str, sources: Sequence[SourceText], nli: Nli | None, cited: Collection[Place]
) -> Support:
    if support := word_for_word(statement, cited):
        return support
    places, comparison = await reading(sources, lambda: compare(statement, sources, cited))
    if support := word_for_word(statement, places):
        return support
    if nli and comparison.overlap >= LEAST_OVERLAP and is_english(statement) and is_english(comparison.premise):
        judgement = comparison.by_model((await nli.judge([(comparison.premise, statement)]))[0].tolist())
    else:
        judgement = comparison.by_words()
    return Support(judgement.verdict, judgement.reason, judgement.sure, places)


def compare(
    statement: str, sources: Sequence[SourceText], cited: Collection[Place] = ()
) -> tuple[list[Place], Comparison]:
    """The sentences that come closest to the statement, in reading order, and the two side by side."""
    wanted = set(terms(statement, unigrams=True))
    candidates = {
        (source, position): shared | wanted.intersection(source.title_terms)
        for source in sources
        for position, found in enumerate(source.sentence_terms)
        if (shared := wanted.intersection(found))
    }
    places = _verbatim(statement, [place for place, shared in candidates.items() if shared == wanted]) or sorted(
        _covering(wanted, candidates, cited), key=lambda place: (sources.index(place[0]), place[1])
    )
    nearby = (
        text
        for source, at in places
        for text in (source.title, source.sentences[0], *source.sentences[max(at - _NEIGHBOURS, 0) : at + _NEIGHBOURS])
    )
    return places, Comparison(statement, _premise(places, wanted), " ".join(nearby), len(candidates))


def _covering(wanted: set[str], candidates: Mapping[Place, set[str]], cited: Collection[Place]) -> list[Place]:
    """The few sentences that together hold most of the wanted terms."""
    chosen: list[Place] = []
    missing = set(wanted)

    def merit(place: Place) -> tuple[int, bool, int, int]:
        source, position = place
        return len(candidates[place] & missing), place in cited, source.trust, -len(source.sentence_terms[position])

    def belongs(place: Place) -> bool:
        """A long source has nearly every word somewhere, so one word from afar adds nothing."""
        is_near = any(source is place[0] and abs(at - place[1]) <= _NEIGHBOURS for source, at in chosen)
        return not chosen or is_near or place in cited or len(candidates[place]) > 1

    while len(chosen) < _MOST_QUOTES:
        useful = (place for place, shared in candidates.items() if shared & missing and belongs(place))
        if (best := max(useful, key=merit, default=None)) is None:
            break
        chosen.append(best)
        missing -= candidates[best]
    return chosen


def _premise(places: Sequence[Place], wanted: set[str]) -> str:
    """The sentences under their titles, which tell whom "it" and "she" mean."""
    pieces, previous = [], ""
    for source, position in places:
        # More words make the model less sure, so a heading or a lead-in comes along only where it is needed.
        sentence, lacking = source.sentences[position], wanted.difference(source.sentence_terms[position])
        headings = [
            each for each in source.headings(position) if len(lacking.intersection(terms(each))) * 2 >= len(terms(each))
        ]
        title = ", ".join(filter(None, [source.title, *headings]))
        is_whole = len(sentence) > _LONGEST_FRAGMENT and source.passages[position].kind != "row"
        pieces += [f"{title}:"] * (title not in ("", previous)) + [sentence if is_whole else as_read(source, position)]
        previous = title
    return " ".join(pieces)


def _verbatim(statement: str, places: Collection[Place]) -> list[Place]:
    """Only a whole sentence counts: "refunds are given" is also a verbatim piece of "No refunds are given"."""
    wanted = _plain(statement)
    return next(([(source, at)] for source, at in places if _plain(source.sentences[at]) == wanted), [])


def _plain(sentence: str) -> list[str]:
    return sentence.casefold().rstrip(".。").split()
