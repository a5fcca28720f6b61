"""What code can hold against a model's conclusion. Finding nothing is no approval: a model must still review it."""

import re
from collections.abc import Sequence

from veche_pipeline.evidence.givens import Givens
from veche_pipeline.evidence.units import currencies_named
from veche_pipeline.models.small.pairs import CONTRADICTION, Nli
from veche_pipeline.text import is_english, sentences, terms, words
from veche_pipeline.text.denials import has_denial
from veche_pipeline.text.lexicon import STOP_WORDS
from veche_pipeline.text.written_dates import MONTHS

_SURE = 0.95
_MOST_MODEL_PAIRS = 4
# A capital that starts a sentence, or follows a colon or an opening mark, shows no name.
_NAME = re.compile(r"(?<=[\w,;)%] )[A-ZÀ-ÖØ-ÞА-Я][^\W\d_]+")
_NO_NAMES = frozenset(
    words("monday tuesday wednesday thursday friday saturday sunday eur usd gbp am pm ok id api url http https json")
)
_GERMAN = frozenset(words("der die das den dem und ist nicht ein eine im um mit von für sie ja nein"))
_VERDICT = re.compile(r"^(?:yes|no)\s*[,.:;!–—-]\s*", re.IGNORECASE)
_OF_A_DENIAL = frozenset(words("not no never cannot can t do does did don doesn didn isn aren wasn weren won"))


def check_numbers(statement: str, givens: Givens) -> str:
    """For a claim without a working. The only new number that it may have is a count of what it quotes."""
    said = givens.read(statement)
    advice = "is not in its quotes or the question. If it was calculated, give the working."
    for written in said.dates:
        if not givens.has_date(written):
            return f"The date {written.written} {advice}"
    for figure in said.figures:
        is_count = figure.is_whole and figure.written.isalnum() and all(x <= givens.countable for x in figure.values)
        if figure.is_certain and not (is_count or givens.says(figure, givens.amounts)):
            return f"The number {figure.written} {advice}"
    return ""


def check_names(statement: str, givens: Givens) -> str:
    """A translation spells names its own way, and German gives every noun a capital. Those are left to the model."""
    names = [word for name in _NAME.findall(statement) for word in words(name)]
    if not (names := [name for name in names if name not in STOP_WORDS | _NO_NAMES and name not in MONTHS]):
        return ""
    quoted = " ".join(givens.quotes)
    # "Am" and "in" make a short German sentence look English.
    if not all(map(is_english, (statement, quoted, givens.question))) or len(_GERMAN.intersection(words(quoted))) > 2:
        own = set(words(statement))
        if own & _GERMAN or 2 * len(own.intersection(words(quoted))) < len(own):
            return ""
    # By their first letters, so that "Italy" meets "Italian", and "CFO" "chief financial officer".
    given = words(givens.all_text)
    known, initials = {word[:4] for word in given}, "".join(word[0] for word in given)
    names = [name for name in names if not (name.upper() in statement and name in initials)]
    new = next((name for name in names if name[:4] not in known and name.removesuffix("s")[:4] not in known), "")
    return f"It names {new.title()}, which its sources and the question do not." if new else ""


def check_currency(statement: str, givens: Givens) -> str:
    """Where the sources name no currency that is known here, the model's choice is left to the critic's model."""
    if not (said := currencies_named(statement)) or not (given := currencies_named(givens.all_text)):
        return ""
    return f"It speaks of {min(said - given)}, and its sources of {min(given)}." if said - given else ""


def check_decided(statement: str, givens: Givens) -> str:
    """A sentence may not give a field of the output another of its choices than the rules did."""
    quoted = set(terms(" ".join(givens.quotes)))
    for sentence in (each for each in sentences(statement) if not has_denial(each)):
        said = set(terms(sentence))
        for name, decided, others in givens.decided:
            rivals = [wording for other in others if (wording := set(terms(other))) and not wording <= quoted]
            if set(terms(name)) <= said and said.isdisjoint(terms(decided)) and any(each <= said for each in rivals):
                return f"The rules have decided that {name} is {decided}."
    return ""


async def check_contradiction(statement: str, quotes: Sequence[str], nli: Nli | None) -> str:
    """Only a sentence that nearly repeats a quote is judged. NLI takes most sound conclusions for contradictions."""
    near: list[tuple[str, str]] = []
    for sentence in (_VERDICT.sub("", each) for each in sentences(statement)):
        denials = [_denies(sentence, quote) for quote in quotes]
        if True in denials and False not in denials:
            return "Its quote says the opposite."
        near += [(quote, sentence) for quote in quotes if _nearly_repeats(sentence, quote) and quote != sentence]
    near = [pair for pair in near if all(map(is_english, pair))][:_MOST_MODEL_PAIRS]
    if nli and near:
        against = dict.fromkeys((sentence for _, sentence in near), True)
        for (_, sentence), odds in zip(near, await nli.judge(near), strict=True):
            against[sentence] &= bool(odds[CONTRADICTION] > _SURE) and sentence not in quotes
        if any(against.values()):
            return "Its quote says otherwise."
    return ""


def _denies(sentence: str, quote: str) -> bool | None:
    """Whether it is the quote with a denial added or taken away. None if it says anything more or less.

    Leaving a condition out is no denial: what "can be returned within 30 days" "cannot be returned" after 41.
    """
    own, quoted = (set(words(text)) - _OF_A_DENIAL for text in (sentence, quote))
    if len(own - STOP_WORDS) < 2 or not quoted - STOP_WORDS <= own <= quoted:
        return None
    return has_denial(quote) != has_denial(sentence)


def _nearly_repeats(sentence: str, quote: str) -> bool:
    own, quoted = set(terms(sentence)), set(terms(quote))
    return len(own) >= 3 and len(own - quoted) == len(quoted - own) <= 1 and has_denial(sentence) == has_denial(quote)
