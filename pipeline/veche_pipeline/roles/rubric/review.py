"""Applies the rubric to everything that the specialists have handed in so far."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import UTC
from itertools import chain, zip_longest

from veche_pipeline.roles.gates import gate
from veche_pipeline.roles.parts import Backed, Part, Work, parts_of
from veche_pipeline.roles.rubric.backing import mention
from veche_pipeline.roles.rubric.conflicts import Settlement, overrule
from veche_pipeline.roles.rubric.contradictions import contradictions
from veche_pipeline.roles.rubric.duty_findings import duties_bear_on_question
from veche_pipeline.roles.rubric.evidence import check_evidence
from veche_pipeline.roles.rubric.relevance import off_topic
from veche_pipeline.roles.rubric.rulings import apply_rulings
from veche_pipeline.roles.rubric.timing import carry_timings, settle_in_time
from veche_pipeline.roles.rules.verdicts import Verdicts, consult_rules, is_decisive
from veche_pipeline.steps.question import question_of
from veche_pipeline.steps.step import Step
from veche_pipeline.teams.config import Gates
from veche_schemas.v1.critique_pb2 import CONCERN_CONFLICT, CONCERN_EVIDENCE, Objection
from veche_schemas.v1.result_pb2 import RESOLUTION_OPEN, RESOLUTION_RULES, Conflict, Gate
from veche_schemas.v1.task_pb2 import ROUTE_RULES


@dataclass
class Review:
    parts: list[Part]
    verdicts: Verdicts
    gathered: int = 0
    irrelevant: int = 0
    duties_answer: bool = True  # Whether the question is one that the duties' findings bear on.
    settlements: list[Settlement] = field(default_factory=list)
    broad_objections: list[Objection] = field(default_factory=list)  # The engine's objections to more than one claim.
    has_unreviewed: bool = False  # A conclusion gave way to its quotes, since no model reviewed it.

    @property
    def claims(self) -> list[Backed]:
        return [backed for part in self.parts for backed in part.claims]

    @property
    def passed(self) -> list[Backed]:
        """Each statement once: the short answer's claim, what tools observed, the best of each part, the second best...

        What a duty found in the task's documents may follow the answer to another question, but never stands alone.
        """
        parts = self.answering
        observed = (backed for part in parts for backed in part.claims if backed.observed)
        ranks = zip_longest(*([backed for backed in part.claims if not backed.observed] for part in parts))
        answer = [*filter(None, [self._lead]), *observed, *filter(None, chain(*ranks))]
        asides = (backed for part in self.parts if part not in parts for backed in part.claims if backed.sources)
        distinct: dict[str, Backed] = {}
        for backed in chain(answer, asides) if answer else ():
            distinct.setdefault(backed.claim.text, backed)
        return list(distinct.values())

    @property
    def answering(self) -> list[Part]:
        """The parts that the answer is made of. The others only give the rules their facts."""
        return [part for part in self.parts if part.question and (self.duties_answer or not part.is_duty)]

    @property
    def uncovered(self) -> list[Part]:
        objected_to = {objection.part for objection in self.broad_objections}
        return [part for part in self.answering if not part.is_answered or objected_to & {0, part.number}]

    @property
    def short_answer(self) -> str:
        """Only a question of one part has one here. The parts of another are put together by synthesis."""
        if lead := self._lead:
            return lead.short_answer
        asked = [part for part in self.answering if not part.is_duty]
        if len(asked) != 1:
            return ""
        (part,) = asked
        texts = [text for each in part.claims for text in (each.claim.text, *(source.title for source in each.sources))]
        spans = (work.finding.short_answer for work in reversed(part.tries) if not work.finding.by_model)
        return next((span for span in spans if span and any(span in text for text in texts)), "")

    @property
    def _lead(self) -> Backed | None:
        """The claim that carries a model's short answer. Where there are only duties, one of them may have it."""
        asked = [part for part in self.answering if not part.is_duty]
        if len(asked) == 1:
            return next((backed for backed in asked[0].claims if backed.short_answer), None)
        carriers = [each for part in self.answering for each in part.claims if each.short_answer and each.is_concluded]
        return carriers[0] if len(carriers) == 1 and not asked else None

    def gates(self, thresholds: Gates) -> list[Gate]:
        # The rules' verdict counts as one more part, and an answered one.
        parts = len(self.answering) + (self.verdicts.decisive and self.duties_answer)
        settled = sum(settlement.conflict.resolution != RESOLUTION_OPEN for settlement in self.settlements)
        return [
            gate("context_precision", thresholds, good=self.gathered - self.irrelevant, of=self.gathered),
            gate("evidence_coverage", thresholds, good=parts - len(self.uncovered), of=max(parts, 1)),
            gate("conflict_resolution", thresholds, good=settled, of=len(self.settlements)),
        ]

    def drop(self, claims: Collection[Backed]) -> None:
        for part in self.parts:
            part.claims = [backed for backed in part.claims if backed not in claims]

    def heed(self, objections: Sequence[Objection]) -> None:
        """Takes in an engine's objections to `passed`. They cannot remove what a tool observed."""
        shown = self.passed
        for given in objections:
            objection = Objection(concern=given.concern or CONCERN_EVIDENCE, detail=given.detail)
            if not given.claim:
                objection.part = given.part if given.part <= len(self.parts) else 0
                self.broad_objections.append(objection)
                if objection.concern == CONCERN_EVIDENCE:  # It does not say which conclusion, so none is approved.
                    self._set_aside([backed for backed in self.claims if backed.is_concluded])
            elif given.claim <= len(shown) and not (target := shown[given.claim - 1]).observed:
                objection.detail = f"{mention(target.claim)} was set aside. {given.detail}"
                objection.part = target.work.assignment.part
                self._set_aside([backed for backed in self.claims if backed.claim.text == target.claim.text])
            else:
                continue
            for part in self.parts:
                if objection.part in (0, part.number):
                    part.objections.append(objection)

    def _set_aside(self, claims: Collection[Backed]) -> None:
        for part in self.parts:
            part.lost_a_conclusion |= any(backed.is_concluded and backed in claims for backed in part.claims)
        self.drop(claims)


async def apply_rubric(step: Step) -> Review:
    """The checks that code makes. None of them believes anything that a model wrote."""
    parts = parts_of(step)
    await check_evidence(step, parts)
    carry_timings(parts)
    review = Review(parts, await consult_rules(step, parts))
    # What the task asks the rules, it asks of the duties' facts too.
    if any(part.is_duty and part.question for part in parts) and not _asks_the_rules(step, review.verdicts):
        review.duties_answer = duties_bear_on_question(step, parts)
    irrelevant = await off_topic(step, parts)
    review.gathered, review.irrelevant = len(review.claims), len(irrelevant)
    review.drop(irrelevant)

    review.settlements = [_refute(work, parts) for work in review.verdicts.refuted]
    review.settlements += overrule(review.claims, review.verdicts.conclusions, step.team.ontology.wording)
    review.drop([backed for settlement in review.settlements for backed in settlement.dropped])
    review.settlements += await apply_rulings(step, review.answering)
    opposed = await contradictions(question_of(step.brief), review.claims, step.services.models.nli)
    review.settlements += settle_in_time(opposed, step.brief.accepted_at.ToDatetime(UTC))
    review.drop([backed for settlement in review.settlements for backed in settlement.dropped])
    # A conclusion falls with a quote that it rests on.
    quotes = [each for settlement in review.settlements for each in settlement.dropped if not each.is_concluded]
    fallen = {place for quote in quotes for place in quote.places[-1:]}
    review.drop([backed for backed in review.claims if backed.is_concluded and fallen.intersection(backed.places)])
    return review


def _asks_the_rules(step: Step, verdicts: Verdicts) -> bool:
    return step.brief.route == ROUTE_RULES or is_decisive(verdicts.conclusions, step.brief.violations)


def _refute(work: Work, parts: Sequence[Part]) -> Settlement:
    part = parts[work.assignment.part - 1]
    detail = f"The facts that {work.agent.name} stated contradict the rules, so its finding is set aside."
    if work is part.latest:
        part.objections.append(Objection(concern=CONCERN_CONFLICT, detail=detail, part=part.number))
    dropped = [backed for backed in part.claims if backed.work is work and not backed.observed]
    quotes = [backed.claim for backed in dropped if not backed.is_concluded]  # No model has reviewed the others.
    conflict = Conflict(claims=quotes, resolution=RESOLUTION_RULES, detail=detail)
    return Settlement(conflict, (), dropped)
