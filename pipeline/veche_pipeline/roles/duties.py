"""The work that every task gets, whatever its route, because the rules count on the facts that it finds."""

from collections.abc import Container, Sequence

from veche_pipeline.core.roles import Role
from veche_pipeline.roles.parts import Part, Work
from veche_pipeline.teams.contract import Agent
from veche_pipeline.teams.team import Team
from veche_pipeline.tools.definition import Inspector
from veche_schemas.v1.envelope_pb2 import Assignment
from veche_schemas.v1.task_pb2 import Task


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


def undone_duties(parts: Sequence[Part], team: Team, task: Task, *, refuted: Container[Work]) -> list[str]:
    """The agents whose facts the rules may lack. The rules have set aside the facts of `refuted` work."""
    undone = []
    for agent in agents_on_duty(team):
        own = [part for part in parts if part.tries[0].agent.name == agent.name]
        unread = agent.duty and agent.output.facts and not _has_read_facts(agent, own, refuted)
        if not _is_done(agent, own) or (unread and not _person_gave_facts(agent, task, team)):
            undone.append(agent.name)
    return undone


def _is_done(agent: Agent, own: Sequence[Part]) -> bool:
    if agent.duty:
        return any(not part.failed for part in own)
    tries = [work for part in own for work in part.tries if set(work.agent.tools) >= set(agent.tools)]
    # A finding keeps its inspectors' facts when the model fails after them.
    return any(work.finding.facts or not work.finding.HasField("error") for work in tries)


def _has_read_facts(agent: Agent, own: Sequence[Part], refuted: Container[Work]) -> bool:
    """Without a model an agent can still quote. Only a model that may state these facts can read them out of text."""
    tries = (work for part in own for work in part.tries if work.finding.by_model and work not in refuted)
    return any(set(work.agent.output.facts) >= set(agent.output.facts) for work in tries)


def _person_gave_facts(agent: Agent, task: Task, team: Team) -> bool:
    """Whoever decides an escalated task may do the reading in the model's place."""
    if not task.follows:
        return False
    stated = {fact[0] for fact in team.ontology.reader.read(task.facts)}
    return any(term.name in stated for term in map(team.ontology.vocabulary.find, agent.output.facts) if term)
