"""Evidence: a claim passes only with sentences that the critic has found in the sources for itself."""

from collections.abc import Sequence

from veche_pipeline.roles.rubric.parts import Backed, Part, Work
from veche_pipeline.roles.rubric.support import check_support
from veche_pipeline.roles.sources import Source, reading, sources_of
from veche_pipeline.roles.step import Step
from veche_schemas.v1.critique_pb2 import CONCERN_EVIDENCE, Objection
from veche_schemas.v1.result_pb2 import Claim, Evidence

_QUOTED_CHARACTERS = 200


async def check_evidence(step: Step, parts: Sequence[Part]) -> None:
    """Gives each part the claims that hold, latest first, and an objection for each that its latest try got wrong."""
    shared: dict[tuple[str, str], Source] = {}  # So that each text is split into sentences once.
    for part in parts:
        for work in reversed(part.tries):
            readable = sources_of(step.brief, work.agent, work.finding)
            sources = [shared.setdefault((source.ref, source.text), source) for source in readable]
            backed, faults = await _check_finding(step, work, sources)
            part.claims += backed
            if work is part.latest:
                part.objections += [
                    Objection(concern=CONCERN_EVIDENCE, detail=fault, part=part.number) for fault in faults
                ]
            if backed and work.intent == "follow_up":
                break


def mention(claim: Claim) -> str:
    """The claim's opening words, for an objection."""
    return f'"{claim.text[:_QUOTED_CHARACTERS]}{"..." * (len(claim.text) > _QUOTED_CHARACTERS)}"'


async def _check_finding(step: Step, work: Work, sources: Sequence[Source]) -> tuple[list[Backed], list[str]]:
    backed, faults = [], []
    for observation in work.finding.observations:
        found = [
            next((source for source in sources if source.ref == evidence.ref and evidence.quote in source.text), None)
            for evidence in observation.evidence
        ]
        if all(found):
            backed.append(Backed(observation, list(filter(None, found)), work, observed=True))
        else:
            faults.append(f"{mention(observation)} quotes what its source does not say.")
    refs = {evidence.ref for claim in work.finding.claims for evidence in claim.evidence}
    named = [source for source in sources if source.ref in refs]
    citations = await reading(named, lambda: [_cited(claim, named) for claim in work.finding.claims])
    for claim, cited in zip(work.finding.claims, citations, strict=True):
        support = await check_support(claim.text, sources, step.services.models.nli, cited=cited)
        if support.holds and not support.sure and set(cited).isdisjoint(support.places):
            # Otherwise a lie could promote any sentence that resembles it.
            faults.append(f"{mention(claim)} did not pass. Its quotes are not in the sources, or do not bear it out.")
        elif support.holds:
            evidence = [Evidence(ref=source.ref, quote=source.sentences[at]) for source, at in support.places]
            used = [source for source, _ in support.places]
            backed.append(Backed(Claim(text=support.wording(claim.text), evidence=evidence), used, work))
        else:
            faults.append(f"{mention(claim)} did not pass. {support.reason}")
    return backed, faults


def _cited(claim: Claim, sources: Sequence[Source]) -> list[tuple[Source, int]]:
    return [
        (source, position)
        for evidence in claim.evidence
        for source in sources
        if source.ref == evidence.ref
        for position in source.sentences_around(evidence.quote)
    ]
