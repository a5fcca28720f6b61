"""The embedded runner: the same roles and ledger as a worker's, with function calls in place of Kafka."""

import asyncio
from dataclasses import dataclass
from datetime import timedelta
from functools import partial

from veche_consumers.runtime import Runtime
from veche_pipeline.core import actors
from veche_pipeline.core.retry import backoff, retry
from veche_pipeline.flow.arrival import Arrival
from veche_pipeline.flow.dispatch import Dispatch
from veche_pipeline.flow.sweeping import resumption
from veche_pipeline.ledger.tasks import StoredTask
from veche_schemas.v1.envelope_pb2 import Envelope
from veche_schemas.v1.result_pb2 import Result
from veche_schemas.v1.task_pb2 import Task

_AT_ONCE_WITHOUT_A_MODEL = 64


@dataclass(frozen=True)
class Runner:
    runtime: Runtime

    @property
    def at_once(self) -> int:
        """How many tasks to keep running. Without a model to wait for, more would only queue for the processor."""
        return self.runtime.settings.in_flight if self.runtime.services.chat else _AT_ONCE_WITHOUT_A_MODEL

    async def answer(self, task: Task, *, actor: str = "") -> Result:
        """Returns once writeback is done too. After an interruption, the same task resumes where it stopped.

        Without an `actor`, the task is on record as from whoever runs this process.
        """
        actor = actor or actors.command_line()
        await self.runtime.admitter.wait_for_commands(task)
        accepted = await self.runtime.acceptor.accept(Arrival(task, self.runtime.clock(), actor))
        if accepted.resumed and accepted.result is None:
            if (stored := await self.runtime.tasks.find(task.tenant, task.id)) and stored.waits:
                accepted = await self.runtime.acceptor.start(stored.brief)
            elif stored and stored.result is None and not task.HasField("deadline"):
                await self._restart_clock(stored)
        await self.carry(accepted)
        if accepted.result is not None and not accepted.envelopes:
            return Result.FromString(accepted.result)
        tasks, waits = self.runtime.tasks, backoff()
        # Another process may have run ahead with the same task, and may die. No sweeper would continue it.
        while (result := await tasks.result(task.tenant, task.id, written_back=True)) is None:
            await asyncio.sleep(next(waits))
            if stored := await retry(lambda: tasks.find(task.tenant, task.id)):
                await self.carry(await retry(partial(resumption, tasks, stored)))
        return result

    async def tidy(self) -> None:
        """Applies retention to a store that no worker looks after."""
        runtime = self.runtime
        if not (runtime.settings.kafka or runtime.settings.postgres):
            await runtime.sweeper.prune()

    async def carry(self, dispatch: Dispatch) -> None:
        """Delivers the envelopes, and all that follow from them."""
        await asyncio.gather(*map(self._deliver, dispatch.envelopes))

    async def _restart_clock(self, task: StoredTask) -> None:
        """Nothing worked on the task while it was interrupted, so that time does not count against it."""
        runtime = self.runtime
        allowed = timedelta(seconds=(await runtime.teams.of(task.brief)).config.deadline_seconds)
        await runtime.tasks.postpone(task, deadline=runtime.clock() + allowed)

    async def _deliver(self, envelope: Envelope) -> None:
        await self.carry(await self.runtime.stepper.advance(envelope))
