"""Puts the claims that passed into the words of an answer."""

import re
from collections.abc import Sequence

from veche_pipeline.evidence.givens import Mentions
from veche_pipeline.evidence.sources import SourceText
from veche_pipeline.evidence.spans import holds_span
from veche_pipeline.evidence.support import CONNECTIVES, check_support
from veche_pipeline.models.small.pairs import Nli
from veche_pipeline.roles.answer.dating import is_background, with_date
from veche_pipeline.roles.parts import is_concluded
from veche_pipeline.steps.engine import recital
from veche_pipeline.text import terms, words
from veche_schemas.v1.result_pb2 import Claim

REJECTED = "A model's conclusion did not pass review, and was left out."
UNREVIEWED = "No model could review a conclusion that was drawn, so it was left out."
_ONLY_QUOTES = "This answer only quotes its sources."


def in_prose(claims: Sequence[Claim], short_answer: str) -> str:
    """The claims as a paragraph, less the quotes that a conclusion among them has already put in its own words."""
    told = {
        evidence.quote
        for claim in claims
        if is_concluded(claim) and words(claim.text) != words(short_answer)
        for evidence in claim.evidence
    }

    def is_told(quote: Claim) -> bool:
        return bool(quote.evidence) and all(evidence.quote in told for evidence in quote.evidence)

    shown = (claim for claim in claims if is_concluded(claim) or not (is_told(claim) or is_background(claim)))
    return recital([Claim(text=with_date(claim)) for claim in shown])


def led_by(short_answer: str, prose: str) -> str:
    """Opens with the short answer, unless the prose says it already."""
    if not words(short_answer) or _says(prose, short_answer):
        return prose
    return f"{short_answer}. {prose}"


def _says(prose: str, short_answer: str) -> bool:
    if (first := words(short_answer)[0]) in ("yes", "no"):  # The "no" of "no receipt" is not a verdict.
        return bool(re.search(rf"\b{first}[,.:;!]", prose, re.IGNORECASE))
    if holds_span(prose, short_answer):
        return True
    short, long = (Mentions.of(text, english=False).figures for text in (short_answer, prose))
    wording = {term for term in terms(short_answer, unigrams=True) if term.isalpha()}
    has_numbers = all(any(figure.values & other.values for other in long) for figure in short)
    return bool(short or wording) and has_numbers and wording <= set(terms(prose, unigrams=True))


def admissions(caveats: Sequence[str], claims: Sequence[Claim]) -> list[str]:
    """Quotes that stand where a conclusion was wanted must not pass for the whole answer."""
    causes = [caveat for caveat in (REJECTED, UNREVIEWED) if caveat in caveats]
    return [_ONLY_QUOTES] if causes and claims and not any(map(is_concluded, claims)) else []


async def rewording(draft: str, claims: Sequence[Claim], nli: Nli | None) -> str:
    """The draft, if it adds no word of substance and each sentence surely follows. Otherwise nothing."""
    if not set(terms(draft)) - CONNECTIVES <= set(terms(recital(claims))):
        return ""
    support = await check_support(draft, [SourceText("", "", claim.text) for claim in claims], nli)
    return support.wording(draft.strip()) if support.holds and support.sure else ""
