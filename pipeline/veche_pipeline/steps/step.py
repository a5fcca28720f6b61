"""What a role is given for one step. A role is a function from a Step to an Outcome."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Protocol

from veche_pipeline.steps.patience import Patience
from veche_pipeline.tools.mcp.servers import McpServers
from veche_schemas.v1.envelope_pb2 import Brief, Envelope, Outcome
from veche_schemas.v1.result_pb2 import Usage

if TYPE_CHECKING:
    from veche_pipeline.learning.experience import Experience
    from veche_pipeline.memory.memories import Memories
    from veche_pipeline.memory.write.writer import Writer
    from veche_pipeline.models.chat.endpoints import Chat
    from veche_pipeline.models.permit import Permit
    from veche_pipeline.models.small.models import SmallModels
    from veche_pipeline.teams.team import Team


class Journal(Protocol):
    """Whatever a step learns from outside its Brief passes through here, so that it can be replayed."""

    async def once(self, key: str, produce: Callable[[], Awaitable[bytes]]) -> bytes:
        """What this step recorded under `key`, or else what `produce` returns.

        That is stored at once, and is durable before anything more is produced or the step's outcome is stored.
        """

    def read(self, memory_ids: Sequence[str]) -> None:
        """Notes memories that the step read beyond its Brief, so that erasing one of them erases the task."""


@dataclass(frozen=True)
class Services:
    """What one process shares between all of its steps."""

    memories: Memories
    models: SmallModels
    chat: Chat | None  # None when no endpoint is set, which makes every role extractive.
    experience: Experience | None = None  # None where roles run without a ledger to learn from.
    mcp: McpServers = field(default_factory=McpServers)
    memory_writer: Writer | None = None  # None in the sandbox, which never writes back.


@dataclass
class Deciding:
    """What the driver must know of a step's use of the rules, when the team has `remember` rules."""

    # The revision of memory that they read. The driver stores it, so that a replay reads the same.
    revision: int = 0
    # Gives the step's outcome anew, from the rules over other memories. It calls no model and no tool.
    again: Callable[[Memories], Awaitable[Outcome]] | None = None


@dataclass(frozen=True)
class Step:
    envelope: Envelope
    brief: Brief
    # For the critic and synthesis, every envelope of the task so far, oldest first. Empty for the other roles.
    history: Sequence[Envelope]
    team: Team
    services: Services
    journal: Journal
    # Engines add what they spend to this. The driver stores it with the outcome, and sums it into the result.
    usage: Usage
    # The agents that were asked to plan, review or compose, in order. The driver stores them with the outcome.
    consulted: list[str] = field(default_factory=list)
    # What agents had to work without: a model, or tools. The driver stores these too, and adds them to the result.
    caveats: list[str] = field(default_factory=list)
    # Whether this worker still has the step. None where nobody could take it over.
    is_held: Permit | None = None
    # What the rules give the typed output so far. Set for a model, so that its conclusions can keep to it.
    ruled_output: Mapping[str, object] = field(default_factory=dict)
    deciding: Deciding = field(default_factory=Deciding)
    patience: Patience = field(default_factory=Patience)

    def add_caveat(self, caveat: str) -> None:
        if caveat not in self.caveats:
            self.caveats.append(caveat)


# A role gives each envelope its receiver, intent, round, part, parts, memory_ids and payload. The driver adds the rest.
RoleFunction = Callable[[Step], Awaitable[Outcome]]
