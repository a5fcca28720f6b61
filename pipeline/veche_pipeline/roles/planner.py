"""The planner splits a task into parts and gives each to a specialist."""

from collections.abc import Sequence

from veche_pipeline.roles.agents import consult
from veche_pipeline.roles.router import assign, question_of
from veche_pipeline.roles.step import Step
from veche_pipeline.teams.contract import Agent
from veche_schemas.v1.envelope_pb2 import Assignment, Outcome


async def plan(step: Step) -> Outcome:
    specialists = step.team.config.agents_of("specialist")
    parts = [Assignment(question=agent.duty, agent=agent.name) for agent in specialists if agent.duty]
    if free := [agent for agent in specialists if not agent.duty]:
        proposed = await consult(step, "planner", lambda engine: engine.plan(step))
        if isinstance(proposed, Outcome):
            return proposed
        asked = [part for part in proposed if part.question.strip()] or [Assignment(question=question_of(step.brief))]
        parts = _staffed(asked, free, most=step.team.config.max_parts) + parts
    for number, part in enumerate(parts, 1):
        part.part = number
    return Outcome(envelopes=assign(step.brief, [("investigate", part) for part in parts], round=0))


def _staffed(parts: Sequence[Assignment], agents: Sequence[Agent], *, most: int) -> list[Assignment]:
    """Parts that name no specialist are dealt out in turn. Those beyond `most` join the last, so none is lost."""
    names = [agent.name for agent in agents]
    staffed = [
        Assignment(question=part.question, agent=part.agent if part.agent in names else names[position % len(names)])
        for position, part in enumerate(parts[:most])
    ]
    staffed[-1].question = " ".join(part.question for part in parts[len(staffed) - 1 :])
    return staffed
