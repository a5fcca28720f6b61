"""Decides who works on a part again, if anyone. Work that would only be repeated is never sent."""

from collections.abc import Sequence

from veche_pipeline.core.roles import Role
from veche_pipeline.learning.niches import in_order
from veche_pipeline.roles.agents import uses_model
from veche_pipeline.roles.parts import Backed, Part, Work
from veche_pipeline.roles.rubric.conflicts import Settlement
from veche_pipeline.steps.step import Step
from veche_pipeline.teams.contract import Agent
from veche_schemas.v1.critique_pb2 import CONCERN_CONFLICT, Objection
from veche_schemas.v1.envelope_pb2 import Assignment, Attempt


def rework_for(step: Step, part: Part, settlements: Sequence[Settlement]) -> tuple[str, Assignment] | None:
    """The intent and the assignment."""
    latest = part.latest
    disputes = [settlement for settlement in settlements if any(side.work in part.tries for side in settlement.sides)]
    if part.failed:
        return _release(step, part) if latest.agent.on_failure == "release" else None
    shown = [settlement for settlement in disputes if all(_may_see(latest.agent, side) for side in settlement.sides)]
    if shown and not any(work.assignment.disputed for work in part.tries):
        assignment = _assignment(part, latest.agent)
        # Earlier decisions were written at the team's clearance, which may be above the agent's.
        cleared = latest.agent.reads.sensitivity >= step.team.config.memory.highest_sensitivity
        for settlement in shown:
            assignment.disputed.extend(settlement.conflict.claims)
            detail = " ".join([settlement.dispute, *(settlement.conflict.precedents if cleared else ())])
            assignment.objections.append(Objection(concern=CONCERN_CONFLICT, detail=detail, part=part.number))
        return "rework", assignment
    if part.objections:
        going_round = _repeats_itself(part) or not uses_model(step, latest.agent)
        return _release(step, part) if going_round else ("rework", _assignment(part, latest.agent))
    if not part.is_answered:
        return _release(step, part)
    if latest.finding.leads and not disputes and all(work.intent != "follow_up" for work in part.tries):
        assignment = _assignment(part, latest.agent)
        assignment.leads.extend(latest.finding.leads)
        return "follow_up", assignment
    return None


def _repeats_itself(part: Part) -> bool:
    """Whether the latest agent has handed in the same claims before, or has already had these objections."""
    *earlier, latest = (work for work in part.tries if work.agent.name == part.latest.agent.name)
    same_claims = any(_texts(work) == _texts(latest) for work in earlier)
    return same_claims or list(latest.assignment.objections) == part.objections


def _texts(work: Work) -> set[str]:
    return {claim.text for claim in work.finding.claims}


def _release(step: Step, part: Part) -> tuple[str, Assignment] | None:
    for agent in in_order(step.team.config.agents_of(Role.SPECIALIST), step.brief.advice):
        equipped = set(agent.tools) >= set(part.tries[0].agent.tools) if part.is_duty else not agent.duty
        if equipped and not any(_would_repeat(step, agent, work) for work in part.tries):
            return "release", _assignment(part, agent)
    return None


def _would_repeat(step: Step, agent: Agent, work: Work) -> bool:
    """Two extractive agents that read the same sources find the same sentences."""
    twins = not uses_model(step, agent) and not uses_model(step, work.agent) and agent.reads == work.agent.reads
    return agent.name == work.agent.name or (twins and not work.finding.HasField("error"))


def _assignment(part: Part, agent: Agent) -> Assignment:
    # What another agent found may be above this one's clearance, so it learns only how those tries went.
    own = agent.name == part.latest.agent.name or all(work.agent.reads == agent.reads for work in part.tries)
    return Assignment(
        question=part.question,
        agent=agent.name,
        part=part.number,
        objections=part.objections if own else (),
        tried=[Attempt(agent=work.agent.name, outcome=_outcome(part, work)) for work in part.tries],
        known=[backed.claim for backed in part.claims if _may_see(agent, backed)],
    )


def _may_see(agent: Agent, backed: Backed) -> bool:
    return all(agent.reads.allows(source.memory) for source in backed.sources if source.memory)


def _outcome(part: Part, work: Work) -> str:
    if work.finding.HasField("error"):
        return f"It failed: {work.finding.error.message}"
    if not work.finding.claims:
        return "It found nothing."
    passed = sum(backed.work is work and not backed.observed for backed in part.claims)
    return f"Of its claims, {passed} of {len(work.finding.claims)} stand."
