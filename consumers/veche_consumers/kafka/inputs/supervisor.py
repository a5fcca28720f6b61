"""Keeps a worker reading the inputs of the teams in force, as far as their topics are allowed and exist."""

import asyncio
import time
from collections.abc import Collection, Mapping
from contextlib import AsyncExitStack
from functools import partial

import structlog
from aiokafka.errors import KafkaError

from veche_consumers.kafka.input_names import InputName, KafkaInputs, kafka_inputs
from veche_consumers.kafka.inputs.allowed import absences, allowed_topics, record_allowed_topics
from veche_consumers.kafka.inputs.changes import ChangeHandler
from veche_consumers.kafka.inputs.events import EventHandler
from veche_consumers.kafka.inputs.order import EventOrder
from veche_consumers.kafka.inputs.progress import Progress, open_progress
from veche_consumers.kafka.inputs.reader import InputReader
from veche_consumers.kafka.publisher import Publisher
from veche_consumers.runtime import Runtime
from veche_pipeline.core import metrics
from veche_pipeline.core.retry import every, retry
from veche_pipeline.core.roles import Role
from veche_pipeline.teams.team import Team
from veche_schemas.errors import CannotStart

ROLE_OF = {"task": Role.INTAKE, "memory": Role.MEMORY}

_LOOK_SECONDS = 0.5
_RECHECK_SECONDS = 3

log = structlog.get_logger()


class InputSupervisor:
    def __init__(
        self, runtime: Runtime, publisher: Publisher, roles: Collection[str], *, outbox_filled: asyncio.Event
    ) -> None:
        self.readers: dict[InputName, InputReader] = {}
        self.problems: dict[InputName, str] = {}  # Why each of the others is not read.
        self._runtime, self._publisher, self._roles, self._outbox_filled = runtime, publisher, roles, outbox_filled
        self._versions: dict[str, str] = {}
        self._runnable: KafkaInputs = {}
        self._checked_at, self._stopped = 0.0, False
        self._progress: Progress | None = None
        self._stack = AsyncExitStack()
        self._leaving: set[asyncio.Task[None]] = set()

    async def run(self) -> None:
        """Follows the activations until it is cancelled."""
        if any(role in self._roles for role in ROLE_OF.values()):
            await retry(partial(record_allowed_topics, self._runtime.settings, self._runtime.pool))
            await every(_LOOK_SECONDS, self._follow)

    def stop_taking(self) -> None:
        """For good. The events in hand finish, and are committed."""
        self._stopped = True
        for name in [*self.readers]:
            self._stop_reading(name)

    async def stop(self) -> None:
        self.stop_taking()
        await asyncio.gather(*self._leaving)
        await self._stack.aclose()

    async def _follow(self) -> None:
        runtime, teams = self._runtime, await self._runtime.teams.active()
        versions = {name: team.version for name, team in teams.items()}
        is_due = bool(self.problems) and time.monotonic() - self._checked_at > _RECHECK_SECONDS
        if self._stopped or (versions == self._versions and not is_due):
            return
        inputs = kafka_inputs(teams.values())
        allowed = await allowed_topics(runtime.settings, runtime.pool, runtime.teams, as_recorded=False)
        try:
            if inputs and not self._progress:
                self._progress = await self._stack.enter_async_context(open_progress(runtime.settings))
            existing = await self._progress.existing_topics() if self._progress else ()
        except (KafkaError, CannotStart, TimeoutError) as error:
            log.warning("the inputs' topics cannot be looked up", error=type(error).__name__)
            return
        for team in teams.values():
            if team.config.inputs:
                await runtime.teams.store(team)
        problems = absences(inputs, existing) | allowed.refusals(inputs)
        self._runnable = {name: config for name, config in inputs.items() if name not in problems}
        if not self._stopped:
            self._read_only(teams)
        self._report({name: why for name, why in problems.items() if ROLE_OF[inputs[name].into] in self._roles})
        self._versions, self._checked_at = versions, time.monotonic()

    def _read_only(self, teams: Mapping[str, Team]) -> None:
        wanted = {name: config for name, config in self._runnable.items() if ROLE_OF[config.into] in self._roles}
        for name, reader in [*self.readers.items()]:
            before = reader.handler.team.config.inputs[name.input]
            if name in wanted and (wanted[name].topic, wanted[name].into) == (before.topic, before.into):
                reader.handler.team = teams[name.team]
            else:
                self._stop_reading(name)
        for name, config in wanted.items():
            if config.topic and name not in self.readers:
                handler = self._handler(name, teams[name.team])
                self.readers[name] = InputReader(handler, config.topic, self._runtime.settings, self._runtime.pool)
                log.info("reading an input", input=str(name), topic=config.topic)

    def _handler(self, name: InputName, team: Team) -> EventHandler | ChangeHandler:
        runtime = self._runtime
        if team.config.inputs[name.input].into == "memory":
            return ChangeHandler(name, team, runtime, self._publisher, self._outbox_filled)
        assert self._progress
        order = EventOrder(name.team, lambda: self._runnable, self._progress, runtime.tasks)
        return EventHandler(name, team, runtime, self._publisher, order)

    def _stop_reading(self, name: InputName) -> None:
        """In the background, so that a slow event delays no other input's start."""
        stopping = self.readers.pop(name).stop(drain_seconds=self._runtime.settings.drain_seconds)
        self._leaving.add(task := asyncio.create_task(stopping))
        task.add_done_callback(self._leaving.discard)

    def _report(self, problems: dict[InputName, str]) -> None:
        for name in self.problems.keys() - problems.keys():
            metrics.STALLED.remove(str(name))
        for name, why in problems.items():
            metrics.STALLED.labels(str(name)).set(1)
            if self.problems.get(name) != why:
                log.error("an input is not read", input=str(name), cause=why)
        self.problems = problems
