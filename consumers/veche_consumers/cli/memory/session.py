"""What the memory commands share: their options, and the way to memory."""

from __future__ import annotations

import sys
import uuid
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter
from rich.prompt import Confirm

from veche_consumers.cli.output import err, plain
from veche_consumers.database import open_database
from veche_consumers.settings import Settings, read
from veche_pipeline.access.sql import SQL
from veche_pipeline.core import actors
from veche_pipeline.memory.erasure.kafka_retention import KafkaRetention
from veche_pipeline.memory.store.history import History
from veche_schemas.errors import CannotStart, Failure, Invalid
from veche_schemas.v1.memory_command_pb2 import MemoryCommand, MemoryEvent

if TYPE_CHECKING:
    from veche_consumers.runtime import Runtime
    from veche_pipeline.memory.parts import MemoryParts
    from veche_pipeline.teams.team import Team


def _is_named(_: object, name: str | None) -> None:
    """An unset shell variable must not widen a command from one user to all."""
    if name is not None and not name.strip():
        raise ValueError("It must not be empty.")


Tenant = Annotated[str, Parameter(validator=_is_named, help="The tenant that owns the memories.")]
User = Annotated[str | None, Parameter(validator=_is_named)]
TeamName = Annotated[
    str | None, Parameter(help="The team whose policy and ontology apply: its name, a folder or a bundled name.")
]
By = Annotated[str | None, Parameter(help="Who decides, for the log, which also records your login name.")]
Why = Annotated[str, Parameter(help="The reason, for the log.", show_default=False)]
Yes = Annotated[bool, Parameter(help="Do not ask first.")]


@dataclass(frozen=True)
class Session:
    runtime: Runtime
    team: Team

    @property
    def memory(self) -> MemoryParts:
        return self.runtime.memory

    async def execute(self, command: MemoryCommand, *, by: str | None, why: str = "") -> MemoryEvent:
        command.id, command.note = uuid.uuid4().hex, why
        command.actor, via = actors.command_line_parts(by)
        retention = await self._kafka_retention() if command.HasField("erase") else None
        return await self.memory.commands.execute(
            command, team=self.team, sent_at=self.runtime.clock(), via=via, kafka_retention=retention
        )

    async def _kafka_retention(self) -> KafkaRetention | None:
        if self.runtime.settings.kafka:
            from veche_consumers.kafka.topic_settings import kafka_retention  # No other command needs Kafka's client.

            return await kafka_retention(self.runtime.settings)
        if await self.runtime.pool.fetchval(SQL["served_prefix"]):
            return KafkaRetention(caveat="How long Kafka keeps its copies is unknown, because VECHE_KAFKA is not set.")
        return None


@asynccontextmanager
async def open_session(team: str | None = None) -> AsyncIterator[Session]:
    # The commands that only read the log start sooner without it.
    from veche_consumers.cli.choosing import open_for_team

    async with open_for_team(team) as (runtime, chosen):
        yield Session(runtime, chosen)


@asynccontextmanager
async def open_history() -> AsyncIterator[History]:
    """For commands that only read the log, and need no team or model."""
    async with open_database(read(Settings)) as pool:
        yield History(pool)


def raise_failure(event: MemoryEvent) -> None:
    if event.HasField("error"):
        raise Failure(event.error.code, event.error.message, field=event.error.field)


def confirm(question: str, *, yes: bool) -> None:
    if not yes and not sys.stdin.isatty():
        raise CannotStart(f"{question} Add --yes to go ahead.")
    if not yes and not Confirm.ask(plain(question), console=err, default=False):
        raise CannotStart("Nothing was changed.")


async def point_in_time(history: History, tenant: str, as_of: str) -> tuple[int, datetime | None]:
    """The revision that `as_of` names, and the time if it is one. A time without a zone is in UTC."""
    if as_of.isdecimal():
        return int(as_of), None
    try:
        moment = datetime.fromisoformat(as_of)
    except ValueError:
        raise Invalid(f"{as_of!r} is neither a revision nor a time such as 2027-03-01T09:00:00Z") from None
    moment = moment.replace(tzinfo=moment.tzinfo or UTC)
    return await history.revision_at(tenant, moment), moment
