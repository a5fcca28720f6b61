"""What one agent may read, do and spend. Code enforces each field; a prompt does not."""

from functools import cached_property
from typing import Annotated, Literal, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints, WithJsonSchema

from veche_pipeline.core.roles import AGENT_ROLES, Role
from veche_pipeline.teams.memory_policy import KindName, SensitivityName
from veche_pipeline.tools.mcp.names import McpToolName, mcp_tool_name
from veche_schemas.v1.memory_pb2 import SENSITIVITY_INTERNAL, Kind, Memory, Sensitivity

Name = Annotated[str, StringConstraints(pattern=r"^[A-Za-z][A-Za-z0-9_-]{0,63}$")]
ToolName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z][A-Za-z0-9_-]{0,63}(\.[A-Za-z0-9_./-]{1,128})?$")]
ScopeName = Literal["tenant", "project", "user", "session"]

_EVERY_SCOPE = get_args(ScopeName)


class Section(BaseModel):
    """A part of team.yaml. A misspelt key is an error, since it would otherwise leave a limit unset."""

    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True, allow_inf_nan=False)


class Readable(Section):
    kinds: tuple[KindName, ...] = get_args(KindName)
    """The kinds of memory that the agent sees."""
    scopes: tuple[ScopeName, ...] = _EVERY_SCOPE
    """The scopes that it sees. A memory narrowed in two ways needs both; "tenant" is one not narrowed at all."""
    clearance: SensitivityName = "internal"
    """The highest sensitivity that it sees. It follows `memory.clearance` unless set, and cannot exceed it."""
    document_tokens: int = Field(default=8000, ge=100)
    """How much of the task's documents goes into a prompt. Past that, it gets the passages nearest its question."""

    @cached_property
    def sensitivity(self) -> Sensitivity.ValueType:
        return Sensitivity.Value(f"SENSITIVITY_{self.clearance.upper()}")

    @cached_property
    def _kind_numbers(self) -> frozenset[int]:
        return frozenset(Kind.Value(f"KIND_{kind.upper()}") for kind in self.kinds)

    def allows(self, memory: Memory) -> bool:
        if (memory.sensitivity or SENSITIVITY_INTERNAL) > self.sensitivity or memory.kind not in self._kind_numbers:
            return False
        if self.scopes == _EVERY_SCOPE:
            return True
        scopes = [scope for scope in ("project", "user", "session") if getattr(memory, scope)] or ["tenant"]
        return all(scope in self.scopes for scope in scopes)


class Budget(Section):
    steps: int = Field(default=6, ge=1, le=100)
    """Model calls for one piece of work, with tool rounds and repairs."""
    tokens: int = Field(default=200_000, ge=100)
    """Tokens sent and received for one piece of work."""
    seconds: float = Field(default=120, gt=0)
    """Time for one piece of work."""
    cost: float | None = Field(default=None, gt=0)
    """Spending on one piece of work, in the currency of `prices`."""


class Output(Section):
    claims: int = Field(default=8, ge=1, le=100)
    """The most claims that a specialist reports."""
    facts: tuple[str, ...] = ()
    """The classes and properties that a specialist's model may assert. Proofs mark such facts as a model's."""
    tokens: int = Field(default=2048, ge=16)
    """The longest reply that the model may write."""


def _agent_role(name: object) -> object:
    if name not in AGENT_ROLES:
        raise ValueError(f"expected one of {', '.join(AGENT_ROLES)}.")
    return name


class Contract(Section):
    role: Annotated[Role, BeforeValidator(_agent_role), WithJsonSchema({"enum": [*AGENT_ROLES]})] = Role.SPECIALIST
    """The work that the agent does."""
    objective: str = ""
    """What it is for. This leads its prompt, and tells the planner whom to ask."""
    duty: str = ""
    """A question that this specialist is given on every task of the team route, whatever else is planned."""
    engine: Literal["llm", "extractive"] = "llm"
    """With no model endpoint set, "llm" runs as "extractive"."""
    endpoint: Name | None = None
    """A name from VECHE_MODEL_ENDPOINTS. Absent means VECHE_MODEL_URL."""
    model: str | None = None
    """The model to ask. Absent means the endpoint's default."""
    temperature: float | None = Field(default=None, ge=0, le=2)
    """Absent leaves it to the endpoint."""
    reads: Readable = Readable()
    """The memory that it may read."""
    output: Output = Output()
    """What it may return."""
    tools: tuple[ToolName, ...] = ()
    """The only tools that it can run. `crm.find` is the tool `find` of the server `crm` in VECHE_MCP_SERVERS."""
    budget: Budget = Budget()
    """What it may spend."""
    rank: int = 0
    """The higher rank is asked first and breaks ties."""
    fallback: bool = False
    """When its model fails, it does the work on the extractive engine instead, and the result gets a caveat."""
    on_failure: Literal["release", "escalate", "fail"] = "release"
    """When it fails: release the work to the role's next agent, escalate the task to a person, or fail the task."""


class Agent(Contract):
    """A contract under its name."""

    name: str

    @cached_property
    def mcp_tools(self) -> tuple[McpToolName, ...]:
        return tuple(filter(None, map(mcp_tool_name, dict.fromkeys(self.tools))))
