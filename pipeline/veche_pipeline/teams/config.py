"""The contents of team.yaml. Every key is optional."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Literal

from pydantic import Field, field_validator

from veche_pipeline.core.roles import AGENT_ROLES, Role
from veche_pipeline.teams.contract import Agent, Contract, Name, Section
from veche_pipeline.teams.inputs.config import InputConfig
from veche_pipeline.teams.memory_policy import MemoryPolicy
from veche_pipeline.teams.output import OutputField

CONFIG_FILE = "team.yaml"


class Gates(Section):
    context_precision: float = Field(default=0.5, ge=0, le=1)
    """The least share of the gathered evidence that must bear on the question."""
    evidence_coverage: float = Field(default=0.5, ge=0, le=1)
    """The least share of the plan that supported claims must cover."""
    conflict_resolution: float = Field(default=1, ge=0, le=1)
    """The least share of conflicts that must be resolved."""
    writeback_quality: float = Field(default=0, ge=0, le=1)
    """The least share of proposed memories that the input must support. The others are never remembered."""


class Price(Section):
    input: float = Field(ge=0)
    """For a million tokens sent."""
    output: float = Field(ge=0)
    """For a million tokens received."""


class TeamConfig(Section):
    description: str = ""
    """What the team is for."""
    route: Literal["auto", "single", "team"] = "auto"
    """The route of a question whose task names none. With "auto", the router picks."""
    deadline_seconds: float = Field(default=300, gt=0, le=7 * 86400)
    """The time limit of a task that has no deadline of its own, counted from intake."""
    max_parts: int = Field(default=4, ge=1, le=32)
    """The most parts that the planner may split a question into, beside the specialists' duties."""
    rework_rounds: int = Field(default=2, ge=0, le=10)
    """How often the critic may send work back."""
    grounding: Literal["checked", "verbatim"] = "checked"
    """With "checked", a model's own conclusions pass after review. With "verbatim", only the sources' words do."""
    learning: bool = True
    """Whether tasks with a type teach the team which plans to reuse and which agents to prefer."""
    agents: dict[Name, Contract] = Field(default_factory=dict, max_length=200)
    """Contracts by agent name. A role with no agent here gets one with the defaults, named after the role."""
    memory: MemoryPolicy = MemoryPolicy()
    """What is remembered, and how much of it a task sees."""
    gates: Gates = Gates()
    """The thresholds that a result must reach to be answered."""
    output: dict[Name, OutputField] = Field(default_factory=dict, max_length=200)
    """The fields of the typed output."""
    remember: list[str] = Field(default_factory=list, max_length=200)
    """Rules about `?task` whose heads become standing facts for later tasks."""
    inputs: dict[Name, InputConfig] = Field(default_factory=dict, max_length=100)
    """By name, how another service's events become tasks or standing facts."""
    prices: dict[str, Price] = Field(default_factory=dict)
    """Prices by model name. A model that is not listed costs nothing."""

    @field_validator("agents", mode="before")
    @classmethod
    def _with_roles_from_names(cls, agents: object) -> object:
        """An agent called `critic` is a critic, and `coder:` with nothing after it has the defaults."""
        if not isinstance(agents, dict):
            return agents
        return {
            name: ({"role": name} if name in AGENT_ROLES else {}) | (contract or {})
            if isinstance(contract, dict | None)
            else contract
            for name, contract in agents.items()
        }

    @cached_property
    def roster(self) -> dict[str, Agent]:
        """Every agent by name, highest rank first and then as written."""
        missing = [role for role in AGENT_ROLES if all(c.role != role for c in self.agents.values())]
        contracts = self.agents | {role.value: Contract(role=role) for role in missing}
        ranked = sorted(contracts.items(), key=lambda named: -named[1].rank)
        return {name: self._agent(name, contract) for name, contract in ranked}

    def agents_of(self, role: Role) -> Sequence[Agent]:
        """At least one, highest rank first."""
        return self._by_role[role]

    @cached_property
    def _by_role(self) -> dict[Role, tuple[Agent, ...]]:
        return {role: tuple(each for each in self.roster.values() if each.role == role) for role in AGENT_ROLES}

    def spelt_out(self) -> dict[str, Any]:
        """The same settings as plain data, with every default and every agent written out."""
        agents = {name: agent.model_dump(mode="json", exclude={"name"}) for name, agent in self.roster.items()}
        return self.model_dump(mode="json", by_alias=True) | {"agents": agents}

    def _agent(self, name: str, contract: Contract) -> Agent:
        reads = {"clearance": self.memory.clearance} | contract.reads.model_dump(exclude_unset=True)
        return Agent.model_validate(dict(contract) | {"name": name, "reads": reads})
