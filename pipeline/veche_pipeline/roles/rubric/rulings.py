"""A person's ruling stands in the place of all that was disputed, whatever its words."""

from collections.abc import Sequence

from veche_pipeline.core.trust import trust_level
from veche_pipeline.evidence.sources import SourceText
from veche_pipeline.roles.parts import Backed, Part
from veche_pipeline.roles.rubric.backing import mention
from veche_pipeline.roles.rubric.conflicts import Settlement
from veche_pipeline.roles.rubric.contradictions import contradictions
from veche_pipeline.steps.question import question_of
from veche_pipeline.steps.step import Step
from veche_schemas.v1.memory_pb2 import SOURCE_OPERATOR
from veche_schemas.v1.result_pb2 import RESOLUTION_RULING, Claim, Conflict


async def apply_rulings(step: Step, parts: Sequence[Part]) -> list[Settlement]:
    """Puts each ruling first in the parts that it settles. As with what a tool observed, no model can remove it."""
    settlements = []
    for ruled in step.brief.inheritance.rulings if parts else ():
        ruling, *sides = ruled.claims
        dropped = await _parties(step, parts, ruled.claims)
        for part in [part for part in parts if any(backed in dropped for backed in part.claims)] or parts[:1]:
            stands = Backed(ruling, _sources(ruling), part.latest, observed=True)
            part.claims = [stands, *(backed for backed in part.claims if backed not in dropped)]
        detail = f"A person ruled {mention(ruling)}, which settles {' against '.join(map(mention, sides))}."
        overruled = [side for side in sides if side.text not in ruling.text]
        conflict = Conflict(claims=[ruling, *overruled], resolution=RESOLUTION_RULING, detail=detail)
        settlements.append(Settlement(conflict, (), dropped))
    return settlements


async def _parties(step: Step, parts: Sequence[Part], ruled: Sequence[Claim]) -> list[Backed]:
    """The claims that rest on a side's words or the ruling's, and those that contradict one, since they take a side."""
    claims = [backed for part in parts for backed in part.claims if not backed.observed]
    quotes = {evidence.quote for claim in ruled for evidence in claim.evidence}
    parties = {backed for backed in claims if any(each.quote in quotes for each in backed.claim.evidence)}
    others = [backed for backed in claims if backed not in parties]
    stated = [Backed(claim, _sources(claim), parts[0].latest) for claim in ruled]
    for pair in await contradictions(question_of(step.brief), [*others, *stated], step.services.models.nli):
        if any(backed in stated for backed in pair):
            parties.update(pair)
    return [backed for backed in claims if backed in parties]


def _sources(claim: Claim) -> list[SourceText]:
    return [SourceText(each.ref, "", each.quote, trust_level(SOURCE_OPERATOR)) for each in claim.evidence]
