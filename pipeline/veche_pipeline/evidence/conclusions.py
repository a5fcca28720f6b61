"""All that code checks of a model's conclusion. Each check returns its objection, or nothing."""

import re
from collections.abc import Sequence
from dataclasses import replace

from veche_pipeline.evidence.givens import Givens
from veche_pipeline.evidence.inferred import (
    check_contradiction,
    check_currency,
    check_decided,
    check_names,
    check_numbers,
)
from veche_pipeline.evidence.misstatements import are_opposed
from veche_pipeline.evidence.operands import check_operands
from veche_pipeline.evidence.reports import check_report
from veche_pipeline.evidence.support import MOST_SENTENCES
from veche_pipeline.evidence.working import BadWorking, redo
from veche_pipeline.models.small.pairs import Nli
from veche_pipeline.text import sentences, words
from veche_schemas.v1.result_pb2 import Claim

LONGEST_SHORT_ANSWER = 100

_ASKS_FOR_A_NAME = re.compile(r"\b(?:who|whom|whose|where|which)\b[^.?!]*\??\s*$", re.IGNORECASE)
_NO_ONE = frozenset(words("nobody none nowhere neither both either everyone everybody anyone anybody anywhere yes no"))


async def check_conclusion(claim: Claim, givens: Givens, nli: Nli | None) -> str:
    if not words(claim.text) or len(sentences(claim.text)) > MOST_SENTENCES:
        return f"A claim must have from 1 to {MOST_SENTENCES} sentences."
    if claim.working:
        try:
            working = redo(claim.working)
        except BadWorking as fault:
            return str(fault)
        objection = check_operands(working, givens) or check_report(claim.text, working, givens)
    else:
        objection = check_numbers(claim.text, givens) if givens.quotes else "It quotes nothing."
    for check in (check_names, check_currency, check_decided):
        objection = objection or check(claim.text, givens)
    return objection or await check_contradiction(claim.text, givens.quotes, nli)


def check_short_answer(short_answer: str, claim: Claim, givens: Givens) -> str:
    """`claim` has passed `check_conclusion`."""
    if len(short_answer) > LONGEST_SHORT_ANSWER:
        return f"A short answer has at most {LONGEST_SHORT_ANSWER} characters."
    if {*words(short_answer)[:1], *words(claim.text.partition(",")[0])[:2]} == {"yes", "no"}:
        return "Its short answer says the opposite."
    if claim.working and are_opposed(short_answer, claim.text):
        return "Its short answer has the change going the other way."
    if claim.working:
        objection = check_report(short_answer, redo(claim.working), givens, short_for=claim.text)
    else:
        objection = check_numbers(short_answer, givens)
    givens = replace(givens, surroundings=[*givens.surroundings, claim.text])
    # A first word has its capital anyway, so it counts as a name only where one is asked for.
    is_name = _ASKS_FOR_A_NAME.search(givens.question[-300:]) and _NO_ONE.isdisjoint(words(short_answer)[:1])
    named = f"it is {short_answer}" if is_name else short_answer
    return objection or check_names(named, givens) or check_currency(short_answer, givens)


def only_rearranges(working: str, claims: Sequence[Claim]) -> bool:
    """Whether it has just the numbers of a claim's working, as 28 - 17 = 11 has those of 28 - 11 = 17."""
    return any(redo(working).operands == redo(claim.working).operands for claim in claims if claim.working)


def check_retelling(prose: str, claims: Sequence[Claim], givens: Givens) -> str:
    """Prose that has numbers, and no working of its own, must give the results of the claims that it retells."""
    workings = (redo(claim.working) for claim in claims if claim.working)
    return next(filter(None, (check_report(prose, working, givens) for working in workings)), "")
