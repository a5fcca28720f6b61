"""The work that every task gets, whatever its route, because the rules count on the facts that it finds."""

from collections.abc import Sequence

from veche_pipeline.core.roles import Role
from veche_pipeline.roles.parts import Part, Work
from veche_pipeline.teams.contract import Agent
from veche_pipeline.teams.team import Team
from veche_pipeline.tools.definition import Inspector
from veche_schemas.v1.envelope_pb2 import Assignment


def agents_on_duty(team: Team) -> list[Agent]:
    """The specialists with a duty or an inspector. Raises Failure when this process cannot load the team's tools."""
    return [
        agent
        for agent in team.config.agents_of(Role.SPECIALIST)
        if agent.duty or any(isinstance(tool, Inspector) for tool in team.tools_of(agent))
    ]


def with_duties(parts: Sequence[Assignment], team: Team) -> list[Assignment]:
    """The whole plan, numbered. An agent with inspectors and no part gets one with no question, to run only those."""
    busy = {part.agent for part in parts}
    duties = [
        Assignment(question=agent.duty, agent=agent.name) for agent in agents_on_duty(team) if agent.name not in busy
    ]
    plan = [*parts, *duties]
    for number, part in enumerate(plan, 1):
        part.part = number
    return plan


def undone_duties(parts: Sequence[Part], team: Team) -> list[str]:
    """The agents whose facts the rules may lack."""
    return [agent.name for agent in agents_on_duty(team) if not _is_done(agent, parts)]


def _is_done(agent: Agent, parts: Sequence[Part]) -> bool:
    own = [part for part in parts if part.tries[0].agent.name == agent.name]
    if agent.duty:
        return any(not part.failed and not _lost_its_facts(part.latest) for part in own)
    tries = [work for part in own for work in part.tries if set(work.agent.tools) >= set(agent.tools)]
    # A finding keeps its inspectors' facts when the model fails after them.
    return any(work.finding.facts or not work.finding.HasField("error") for work in tries)


def _lost_its_facts(work: Work) -> bool:
    """An agent that falls back can still quote, but only its model can read facts out of text."""
    return bool(work.agent.output.facts and work.finding.caveat)
