"""Evidence: a claim passes only with sentences that the critic has found in the sources for itself."""

from collections.abc import Sequence

from veche_pipeline.evidence.sources import SourceText, reading
from veche_pipeline.evidence.support import Place, Support, check_support, word_for_word
from veche_pipeline.roles.parts import Backed, Part, Work
from veche_pipeline.steps.sources import sources_of
from veche_pipeline.steps.step import Step
from veche_schemas.v1.critique_pb2 import CONCERN_EVIDENCE, Objection
from veche_schemas.v1.result_pb2 import Claim

_QUOTED_CHARACTERS = 200


async def check_evidence(step: Step, parts: Sequence[Part]) -> None:
    """Gives each part the claims that hold, latest first, and an objection for each that its latest try got wrong."""
    examiner = _Examiner(step)
    for part in parts:
        for work in reversed(part.tries):
            backed, faults = await examiner.check(work)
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


class _Examiner:
    """Splits each source, and judges each claim, once in a review, however many specialists bring it."""

    def __init__(self, step: Step) -> None:
        self._step = step
        self._sources: dict[tuple[str, str], SourceText] = {}
        self._judged: dict[tuple[str, tuple[SourceText, ...], tuple[Place, ...]], Support] = {}

    async def check(self, work: Work) -> tuple[list[Backed], list[str]]:
        """The claims that hold, and what is wrong with each of the others."""
        claims, observations = work.finding.claims, work.finding.observations
        refs = {evidence.ref for claim in (*observations, *claims) for evidence in claim.evidence}
        named = self._readable(work, refs)
        citations = await reading(named, lambda: [_cited(claim, named) for claim in claims])
        checked = [_check_observation(observation, named, work) for observation in observations]
        for claim, cited in zip(claims, citations, strict=True):
            checked.append(await self._check_claim(claim, cited, work))
        faults = [each for each in checked if isinstance(each, str)]
        return [each for each in checked if isinstance(each, Backed)], faults

    async def _check_claim(self, claim: Claim, cited: Sequence[Place], work: Work) -> Backed | str:
        support = word_for_word(claim.text, cited) or await self._judge(claim.text, cited, work)
        if not support.holds:
            return f"{mention(claim)} did not pass. {support.reason}"
        if not support.sure and set(cited).isdisjoint(support.places):
            # Otherwise a lie could promote any sentence that resembles it.
            return f"{mention(claim)} did not pass. Its quotes are not in the sources, or do not bear it out."
        passed = Claim(text=support.wording(claim.text))
        for source, at in support.places:
            passed.evidence.add(ref=source.ref, quote=source.sentences[at])
        return Backed(passed, [source for source, _ in support.places], work)

    async def _judge(self, claim: str, cited: Sequence[Place], work: Work) -> Support:
        sources = self._readable(work)
        if (key := (claim, tuple(sources), tuple(cited))) not in self._judged:
            self._judged[key] = await check_support(claim, sources, self._step.services.models.nli, cited=cited)
        return self._judged[key]

    def _readable(self, work: Work, refs: set[str] | None = None) -> list[SourceText]:
        sources = sources_of(self._step.brief, work.agent, work.finding, only=refs)
        return [self._sources.setdefault((source.ref, source.text), source) for source in sources]


def _check_observation(observation: Claim, sources: Sequence[SourceText], work: Work) -> Backed | str:
    quoted = []
    for evidence in observation.evidence:
        source = next((each for each in sources if each.ref == evidence.ref and evidence.quote in each.text), None)
        if source is None:
            return f"{mention(observation)} quotes what its source does not say."
        quoted.append(source)
    return Backed(observation, quoted, work, observed=True)


def _cited(claim: Claim, sources: Sequence[SourceText]) -> list[Place]:
    return [
        (source, position)
        for evidence in claim.evidence
        for source in sources
        if source.ref == evidence.ref
        for position in source.sentences_around(evidence.quote)
    ]
