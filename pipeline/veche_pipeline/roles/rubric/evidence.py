"""Evidence: a claim passes only with sentences that the critic has found in the sources for itself."""

from collections.abc import Sequence
from dataclasses import replace

from veche_pipeline.evidence.sources import Place, SourceText, reading
from veche_pipeline.evidence.spans import only_points
from veche_pipeline.evidence.support import Support, check_support, word_for_word
from veche_pipeline.roles.parts import Backed, Part, Work
from veche_pipeline.roles.rubric.backing import best_first, hint_of, in_reading_order, mention, quoted
from veche_pipeline.roles.rubric.model_claims import ModelClaims
from veche_pipeline.steps.question import question_of
from veche_pipeline.steps.sources import sources_of
from veche_pipeline.steps.step import Step
from veche_pipeline.text import is_english
from veche_schemas.v1.critique_pb2 import CONCERN_EVIDENCE, Objection
from veche_schemas.v1.result_pb2 import BASIS_OBSERVED, Claim


async def check_evidence(step: Step, parts: Sequence[Part]) -> None:
    """Gives each part the claims that hold, latest first, and an objection for each that its latest try got wrong."""
    examiner = _Examiner(step, is_one_question=sum(not part.is_duty for part in parts) <= 1)
    for part in parts:
        for work in reversed(part.tries):
            backed, faults = await examiner.check(work)
            part.claims += [each for each in backed if work is part.latest or _still_counts(each, part)]
            if work is part.latest:
                part.lost_a_conclusion = bool(faults) and _may_conclude(step, work)
                part.objections += [
                    Objection(concern=CONCERN_EVIDENCE, detail=fault, part=part.number) for fault in faults
                ]
            if backed and work.intent == "follow_up":
                break


def _in_order(held: list[Backed], work: Work) -> list[Backed]:
    """Code ranks its likeliest sentences before a follow-up, and where it cannot tell how a passage goes on."""
    if work.finding.by_model:
        return in_reading_order(held)
    if work.finding.leads:
        return held
    texts = [work.assignment.question, *(claim.text for claim in work.finding.claims[:1])]
    return in_reading_order(held) if all(map(is_english, texts)) else best_first(held)


def _may_conclude(step: Step, work: Work) -> bool:
    return work.finding.by_model and step.team.config.grounding == "checked"


def _still_counts(earlier: Backed, part: Part) -> bool:
    """A conclusion gives way to a later answer, and gets no second hearing. Withdrawing it does not end a dispute."""
    disputed = [each for work in part.tries for claim in work.assignment.disputed for each in claim.evidence]
    if not earlier.is_concluded or any(evidence in disputed for evidence in earlier.claim.evidence):
        return True
    return earlier.claim in part.latest.assignment.known and all(each.work is earlier.work for each in part.claims)


class _Examiner:
    """Splits each source, and judges each claim, once in a review, however many specialists bring it."""

    def __init__(self, step: Step, *, is_one_question: bool) -> None:
        self._step = step
        self._is_one_question = is_one_question
        self._sources: dict[tuple[str, str], SourceText] = {}
        self._judged: dict[tuple[str, tuple[SourceText, ...], tuple[Place, ...]], Support] = {}

    async def check(self, work: Work) -> tuple[list[Backed], list[str]]:
        """The claims that hold, and what is wrong with each of the others."""
        claims, observations = work.finding.claims, work.finding.observations
        refs = {evidence.ref for claim in (*observations, *claims) for evidence in claim.evidence}
        named = self._readable(work, refs)
        checked = [_check_observation(observation, named, work) for observation in observations]
        if _may_conclude(self._step, work):
            checked += await ModelClaims(self._step, work, self._readable(work), self._is_one_question).check()
        else:
            citations = await reading(named, lambda: [_cited(claim, named, work) for claim in claims])
            checked += [await self._check_claim(*cited, work) for cited in zip(claims, citations, strict=True)]
            if work.finding.by_model and all(isinstance(each, Backed) for each in checked):
                checked = [self._with_span(each) if isinstance(each, Backed) else each for each in checked]
        faults = [each for each in checked if isinstance(each, str)]
        held = [each for each in checked if isinstance(each, Backed)]
        return _in_order(held, work), faults

    async def _check_claim(self, claim: Claim, cited: Sequence[Place], work: Work) -> Backed | str:
        support = word_for_word(claim.text, cited) or await self._judge(claim.text, cited, work)
        if not support.holds:
            return f"{mention(claim)} did not pass. {support.reason}"
        if not support.sure and set(cited).isdisjoint(support.places):
            # Otherwise a lie could promote any sentence that resembles it.
            return f"{mention(claim)} did not pass. Its quotes are not in the sources, or do not bear it out."
        return await quoted(support.places, work)

    def _with_span(self, backed: Backed) -> Backed:
        """Under verbatim grounding, a model's short answer is kept only if it points at words of a quote."""
        span = backed.work.finding.short_answer.rstrip(".。")
        points = only_points(span, [backed.claim.text], question_of(self._step.brief))
        return replace(backed, short_answer=span) if points else backed

    async def _judge(self, claim: str, cited: Sequence[Place], work: Work) -> Support:
        sources = self._readable(work)
        if (key := (claim, tuple(sources), tuple(cited))) not in self._judged:
            self._judged[key] = await check_support(claim, sources, self._step.services.models.nli, cited=cited)
        return self._judged[key]

    def _readable(self, work: Work, refs: set[str] | None = None) -> list[SourceText]:
        sources = sources_of(self._step.brief, work.agent, work.finding, only=refs)
        return [self._sources.setdefault((source.ref, source.text), source) for source in sources]


def _check_observation(observation: Claim, sources: Sequence[SourceText], work: Work) -> Backed | str:
    passed, found = Claim(text=observation.text, basis=BASIS_OBSERVED), []
    for evidence in observation.evidence:
        source = next((each for each in sources if each.ref == evidence.ref and evidence.quote in each.text), None)
        if source is None:
            return f"{mention(observation)} quotes what its source does not say."
        found.append(source)
        passed.evidence.add(ref=source.ref, quote=evidence.quote, location=source.title)
    return Backed(passed, found, work, observed=True)


def _cited(claim: Claim, sources: Sequence[SourceText], work: Work) -> list[Place]:
    return [
        (source, position)
        for evidence in claim.evidence
        for source in sources
        if source.ref == evidence.ref
        for position in source.sentences_around(evidence.quote, hint_of(claim, work.assignment.question))
    ]
