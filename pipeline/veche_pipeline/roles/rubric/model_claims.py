"""What code checks of the claims that a model wrote. A conclusion that passes here still needs the critic's model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from veche_pipeline.evidence.citations import locate
from veche_pipeline.evidence.conclusions import check_conclusion, check_short_answer
from veche_pipeline.evidence.givens import Givens
from veche_pipeline.evidence.in_place import in_place
from veche_pipeline.evidence.inferred import check_contradiction
from veche_pipeline.evidence.sources import Place, SourceText, reading
from veche_pipeline.evidence.spans import holds_span, only_points
from veche_pipeline.evidence.support import check_support
from veche_pipeline.evidence.working import redo
from veche_pipeline.roles.parts import Backed, Work
from veche_pipeline.roles.rubric.backing import back, hint_of, mention, quoted
from veche_pipeline.roles.rubric.givens import givens_of
from veche_pipeline.steps.question import question_of
from veche_pipeline.steps.step import Step
from veche_pipeline.text import terms, words
from veche_schemas.v1.result_pb2 import BASIS_COMPUTED, BASIS_INFERRED, Claim, Evidence

MOST_QUOTED_SENTENCES = 60
_TERMS_OF_AN_EXCERPT = 3


@dataclass(frozen=True)
class ModelClaims:
    """Checks one try of one specialist."""

    step: Step
    work: Work
    sources: Sequence[SourceText]  # All that its agent could read.
    is_whole_question: bool  # A short answer to one part of several would answer nobody.

    async def check(self) -> list[Backed | str]:
        """Each claim, or what is wrong with it. One of those that hold may carry the short answer."""
        checked = [await self._check(claim) for claim in self.work.finding.claims]
        short_answer = self.work.finding.short_answer.strip().rstrip(".。")
        if not (self.is_whole_question and short_answer and checked and isinstance(checked[0], Backed)):
            return checked
        held = [each for each in checked if isinstance(each, Backed)]
        if concluded := [backed for backed in held if backed.is_concluded]:
            carrier = self._carrier(short_answer, concluded)
            return [replace(each, short_answer=short_answer) if each is carrier else each for each in checked]
        if len(held) < len(checked):  # It may rest on the claim that failed.
            return checked
        return await self._with_quotes_alone(short_answer, held)

    async def _check(self, claim: Claim) -> Backed | str:
        nli, question = self.step.services.models.nli, self.step.brief.task.question
        hint = hint_of(claim, self.work.assignment.question)
        found = await reading(
            self.sources, lambda: [locate(evidence, self.sources, hint) for evidence in claim.evidence]
        )
        places = list(dict.fromkeys(place for each in found for place in each))
        # A model may well cite the question or a heading, which are given anyway.
        given = " ".join([question, *(heading for source, at in places for heading in source.headings(at))])
        invented = [
            e
            for e, at in zip(claim.evidence, found, strict=True)
            if not (at or holds_span(given, e.quote.strip("#* ")))
        ]
        # A small model fills every field, so it may give a mere quote some words as its working.
        calculates = any(sign in claim.working for sign in "=<>")
        if not calculates and (repeated := await reading(self.sources, lambda: self._repeated(claim, places, hint))):
            fault = await check_contradiction(claim.text, [source.sentences[at] for source, at in repeated], None)
            return f"{mention(claim)} did not pass. {fault}" if fault else await quoted(repeated, self.work)
        if not claim.working and (invented or not places):
            support = await check_support(claim.text, self.sources, nli, cited=places)
            if support.holds and support.sure:
                places, invented = list(support.places), []
        places = in_place(places)
        if invented:
            fault = f'No source has the quote "{invented[0].quote[:100]}".'
        elif len(places) > MOST_QUOTED_SENTENCES:
            fault = f"It quotes more than {MOST_QUOTED_SENTENCES} sentences."
        else:
            fault = await check_conclusion(claim, givens_of(self.step, places), nli)
        if fault:
            return f"{mention(claim)} did not pass. {fault}"
        basis = BASIS_COMPUTED if claim.working else BASIS_INFERRED
        return await back(Claim(text=claim.text.strip(), basis=basis, working=claim.working), places, self.work)

    def _repeated(self, claim: Claim, cited: Sequence[Place], hint: str) -> list[Place]:
        """The sentences that the claim only repeats: whole, or as an excerpt of those that it cites."""
        ref = cited[0][0].ref if cited else ""
        places = locate(Evidence(ref=ref, quote=claim.text), self.sources, hint) if words(claim.text) else []
        for sentences in (places, cited):
            if sentences and words(claim.text) == words(" ".join(source.sentences[at] for source, at in sentences)):
                return list(sentences)
        return places if set(places) <= set(cited) and len(terms(claim.text)) >= _TERMS_OF_AN_EXCERPT else []

    def _carrier(self, short_answer: str, concluded: Sequence[Backed]) -> Backed | None:
        """The claim that the short answer sums up. A number must be a result, where any was worked out."""
        results = [backed for backed in concluded if backed.claim.working and redo(backed.claim.working).has_result]
        said = Givens(question_of(self.step.brief), ()).read(short_answer)
        has_number = said.dates or any(figure.is_certain for figure in said.figures)
        for backed in results if has_number and results else concluded:
            if not check_short_answer(short_answer, backed.claim, givens_of(self.step, backed.places)):
                return backed
        return None

    async def _with_quotes_alone(self, short_answer: str, held: Sequence[Backed]) -> list[Backed | str]:
        """A short answer that does more than point at a quote is a conclusion, and becomes a claim of its own."""
        if only_points(short_answer, [backed.claim.text for backed in held], question_of(self.step.brief)):
            carrier = next(backed for backed in held if holds_span(backed.claim.text, short_answer))
            return [replace(backed, short_answer=short_answer) if backed is carrier else backed for backed in held]
        if words(short_answer) == words(" ".join(backed.claim.text for backed in held)):
            return list(held)
        places = list(dict.fromkeys(place for backed in held for place in backed.places))
        claim, givens = Claim(text=f"{short_answer}.", basis=BASIS_INFERRED), givens_of(self.step, places)
        fault = await check_conclusion(claim, givens, self.step.services.models.nli)
        if fault := fault or check_short_answer(short_answer, claim, givens):
            return [f"The short answer {mention(claim)} did not pass. {fault}", *held]
        return [replace(await back(claim, places, self.work), short_answer=short_answer), *held]
