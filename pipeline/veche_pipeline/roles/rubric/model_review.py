"""The critic's model reviews what code has passed. Its approval is needed for a conclusion, and is never enough."""

import re
from collections.abc import Sequence

from veche_pipeline.core.roles import Role
from veche_pipeline.engines.extractive.answering import answer, put_to_the_reader
from veche_pipeline.evidence.in_place import without_leads
from veche_pipeline.evidence.sources import SourceText
from veche_pipeline.roles.agents import consult
from veche_pipeline.roles.parts import Backed
from veche_pipeline.roles.rubric.backing import quoted
from veche_pipeline.roles.rubric.review import Review
from veche_pipeline.steps.engine import Opinion
from veche_pipeline.steps.question import question_of
from veche_pipeline.steps.step import Step
from veche_schemas.v1.envelope_pb2 import Assignment, Outcome
from veche_schemas.v1.memory_pb2 import KIND_CONSTRAINT
from veche_schemas.v1.task_pb2 import ROUTE_RULES, ROUTE_SINGLE

_WORD = re.compile(r"\w+")


async def review_by_model(step: Step, found: Review) -> Outcome | None:
    """Brings the model's opinion into `found`. The Outcome escalates the task, as a failed critic may ask."""
    shown, opinion = found.passed, Opinion()
    if shown and step.brief.route != ROUTE_RULES and (_needs_a_model(step, found) or await _is_doubted(step, shown)):
        claims, short_answers = [each.claim for each in shown], [each.short_answer for each in shown]
        given = await consult(step, Role.CRITIC, lambda engine: engine.object_to(step, claims, short_answers))
        if isinstance(given, Outcome):
            return given
        opinion = given
        found.heed(opinion.objections)
    reviewed = {shown[number - 1].claim.text for number in opinion.reviewed}
    for part in found.parts:
        kept: list[Backed] = []
        for backed in part.claims:
            if backed.is_concluded and backed.claim.text not in reviewed:
                found.has_unreviewed |= part in found.answering
                kept += [await quoted([place], backed.work) for place in without_leads(backed.places)]
            else:
                kept.append(backed)
        part.claims = kept
    return None


def _needs_a_model(step: Step, found: Review) -> bool:
    """Not for what tools observed, nor on the single route for sentences that one model has picked already."""
    brief = step.brief
    if any(memory.kind == KIND_CONSTRAINT for memory in brief.memories):
        return True
    if not (claims := [backed for backed in found.passed if not backed.observed]):
        return False
    if brief.route != ROUTE_SINGLE or found.verdicts.conclusions or found.verdicts.violations:
        return True
    if any(backed.is_concluded or not backed.work.finding.by_model for backed in claims):
        return True
    # The critic's model puts claims as facts, which the rules can refute only if they know whom they are about.
    names = {form for each in claims for word in _WORD.findall(each.claim.text) for form in (word, word.lower())}
    individuals = step.team.ontology.vocabulary.individuals
    return any(name in individuals for name in names) or any(fact.subject in names for fact in brief.task.facts)


async def _is_doubted(step: Step, claims: Sequence[Backed]) -> bool:
    """Whether the small reader finds no answer in the quotes that a model picked, as a weak model will quote anyway.

    The reader errs too often to overrule a model, so its doubt only earns the quotes a review.
    """
    models, question = step.services.models, question_of(step.brief)
    if not put_to_the_reader(question, models) or any(backed.observed for backed in claims):
        return False
    quotes = SourceText("", claims[0].sources[0].title, " ".join(backed.claim.text for backed in claims))
    return not (await answer(Assignment(question=question), [quotes], models)).rows
