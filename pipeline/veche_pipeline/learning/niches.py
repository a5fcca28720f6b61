"""Who gets the work: reputation by task type, with enough exploration to notice a change."""

import random
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from veche_pipeline.teams.config import TeamConfig
from veche_pipeline.teams.contract import Agent
from veche_schemas.v1.learning_pb2 import Advice, Reputation
from veche_schemas.v1.task_pb2 import Task

WINDOW = 128
HALF_LIFE = 24
FEEDBACK_WEIGHT = 3
# An agent that scores this keeps the work that the team's order or the planner gives it.
TRUSTED = 0.9


class Record(NamedTuple):
    """Weighted counts of an agent's recent work."""

    wins: float = 0
    losses: float = 0


def are_peers(one: Agent, other: Agent) -> bool:
    """Reputation never overrides a rank or a duty, and never moves work to an agent that reads other memories."""
    return (
        one.role == other.role and one.rank == other.rank and not (one.duty or other.duty) and one.reads == other.reads
    )


def rivals(config: TeamConfig) -> list[str]:
    """The agents that have a peer."""
    agents = config.roster.values()
    return [one.name for one in agents if any(other is not one and are_peers(one, other) for other in agents)]


def reputations(task: Task, agents: Sequence[str], records: Mapping[str, Record]) -> list[Reputation]:
    """Thompson sampling. A record fades while its agent is idle, and its draws widen until it is tried again."""
    chance = random.Random(f"{task.tenant}\0{task.id}")
    found = ((agent, *records.get(agent, Record())) for agent in agents)
    return [
        Reputation(agent=agent, score=(wins + 1) / (wins + losses + 1), draw=chance.betavariate(wins + 1, losses + 1))
        for agent, wins, losses in found
    ]


def in_order(agents: Sequence[Agent], advice: Advice) -> list[Agent]:
    """Peers trade places, so that each place goes to the one that `instead_of` prefers."""
    if not advice.reputations:
        return list(agents)
    waiting, ordered = list(agents), []
    while waiting:
        ordered.append(instead_of(waiting[0], waiting, advice))
        waiting.remove(ordered[-1])
    return ordered


def instead_of(named: Agent, agents: Sequence[Agent], advice: Advice) -> Agent:
    """`named` while it is trusted, and otherwise whichever of it and its peers has the highest draw."""
    known = {each.agent: each for each in advice.reputations}
    if named.name not in known or known[named.name].score >= TRUSTED:
        return named
    peers = (agent for agent in agents if agent.name in known and are_peers(named, agent))
    return max(peers, key=lambda agent: known[agent.name].draw)
