"""An input's events, as far as one caller may send them."""

import asyncio
from dataclasses import dataclass

from veche_pipeline.access.refusals import NotFound
from veche_pipeline.access.tasks import TaskAccess, TaskHandle
from veche_pipeline.access.teams import team_for
from veche_pipeline.core.callers import Caller, Forbidden
from veche_pipeline.core.clock import Clock
from veche_pipeline.core.names import DEFAULT_NAME
from veche_pipeline.formats.decoding import Headers
from veche_pipeline.formats.registry import Registry
from veche_pipeline.ledger.team_versions import TeamVersions
from veche_pipeline.memory.changes.events import ChangeEvent
from veche_pipeline.memory.changes.stream import ChangeWriter
from veche_pipeline.teams.inputs.mapping import Input
from veche_pipeline.teams.team import Team
from veche_schemas.errors import Failure, Invalid
from veche_schemas.v1.api_pb2 import RIGHT_ASK, RIGHT_REMEMBER
from veche_schemas.v1.memory_pb2 import SOURCE_TOOL, Receipt

_MAPPED_IN_A_THREAD_BYTES = 2**17


@dataclass(frozen=True)
class EventAccess:
    teams: TeamVersions
    tasks: TaskAccess
    changes: ChangeWriter
    registry: Registry | None
    clock: Clock

    async def submit(self, caller: Caller, team_name: str, name: str, value: bytes, headers: Headers) -> TaskHandle:
        """The event's task needs every right that it would need if the caller had written it out."""
        caller.require(RIGHT_ASK)
        team, input_ = await self._input(caller, team_name, name, into="task")
        event = await input_.decode(value, headers, self.registry)
        is_large = len(value) > _MAPPED_IN_A_THREAD_BYTES
        task = await asyncio.to_thread(input_.task, event) if is_large else input_.task(event)
        task.team = "" if team.served_as == DEFAULT_NAME else team.served_as
        return await self.tasks.submit(caller, task, is_event=True)

    async def change(self, caller: Caller, team_name: str, name: str, value: bytes, headers: Headers) -> Receipt:
        """Durable on return. A row binds the rules unreviewed, and may replace that of any user or sensitivity."""
        caller.require(RIGHT_REMEMBER)
        if not (caller.may_assert_facts and caller.may_claim(SOURCE_TOOL) and caller.sees_all):
            raise Forbidden(
                "Changing rows needs a caller who may assert facts as a tool, with full clearance and no one user."
            )
        team, _ = await self._input(caller, team_name, name, into="memory")
        event = ChangeEvent(value, int(self.clock().timestamp() * 1000), caller.name, headers=headers)
        (receipt,) = await self.changes.apply(
            [event], team=team, name=name, registry=self.registry, tenant=caller.tenant
        )
        if receipt.HasField("error"):
            raise Failure(receipt.error.code, receipt.error.message, field=receipt.error.field)
        return receipt

    async def _input(self, caller: Caller, team_name: str, name: str, *, into: str) -> tuple[Team, Input]:
        team = await team_for(self.teams, caller, team_name)
        # Another tenant's input is not this caller's to know of.
        if (found := team.inputs.get(name)) is None or found.config.tenant not in ("", caller.tenant):
            raise NotFound(f"input of the team {team.served_as} for this tenant", field="name")
        if found.config.into != into:
            route = "changes" if into == "task" else "events"
            raise Invalid(f"This input has `into: {found.config.into}`. Use /v1/inputs/{name}/{route}.", field="name")
        return team, found
