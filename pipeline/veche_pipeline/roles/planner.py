"""The planner splits a task into parts and gives each to a specialist."""

from collections.abc import Sequence

from veche_pipeline.core import metrics
from veche_pipeline.core.roles import Role
from veche_pipeline.learning.forms import apply, generalise
from veche_pipeline.learning.niches import instead_of
from veche_pipeline.roles.agents import consult
from veche_pipeline.roles.router import first_round
from veche_pipeline.steps.question import question_of
from veche_pipeline.steps.step import Step
from veche_pipeline.teams.contract import Agent
from veche_schemas.v1.envelope_pb2 import Assignment, Outcome


async def plan(step: Step) -> Outcome:
    """A procedure that has proved itself takes the place of the planner's agent."""
    brief, config, outcome = step.brief, step.team.config, Outcome()
    specialists, question = config.agents_of(Role.SPECIALIST), question_of(brief)
    staffed: list[Assignment] = []
    if free := [agent for agent in specialists if not agent.duty]:
        proposed = await _proposal(step, question)
        if isinstance(proposed, Outcome):
            return proposed
        asked = [part for part in proposed if part.question.strip()] or [Assignment(question=question)]
        staffed = _staffed(asked, free, most=config.max_parts)
        if brief.advice.HasField("procedure"):
            outcome.procedure.CopyFrom(brief.advice.procedure)
        elif brief.HasField("advice") and step.usage.model_calls and (procedure := generalise(question, staffed)):
            outcome.procedure.CopyFrom(procedure)
        for part in staffed:
            part.agent = instead_of(config.roster[part.agent], free, brief.advice).name
    outcome.envelopes.extend(first_round(brief, staffed, step.team))
    return outcome


async def _proposal(step: Step, question: str) -> Sequence[Assignment] | Outcome:
    if step.brief.advice.HasField("procedure"):
        metrics.PLANS.labels("procedure").inc()
        return apply(step.brief.advice.procedure, question)
    metrics.PLANS.labels("planner").inc()
    return await consult(step, Role.PLANNER, lambda engine: engine.plan(step))


def _staffed(parts: Sequence[Assignment], agents: Sequence[Agent], *, most: int) -> list[Assignment]:
    """Parts that name no specialist are dealt out in turn. Those beyond `most` join the last, so none is lost."""
    names = [agent.name for agent in agents]
    staffed = [
        Assignment(question=part.question, agent=part.agent if part.agent in names else names[position % len(names)])
        for position, part in enumerate(parts[:most])
    ]
    staffed[-1].question = " ".join(part.question for part in parts[len(staffed) - 1 :])
    return staffed
