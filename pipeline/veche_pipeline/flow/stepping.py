"""One step: lease it, run its role, store the outcome. Publishing and committing follow, in the transport."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from veche_pipeline.core.clock import Clock, time_in
from veche_pipeline.core.giving_way import GivingWay
from veche_pipeline.core.retry import backoff, retry
from veche_pipeline.core.roles import ROLES_AFTER_RESULT
from veche_pipeline.core.tracing import span
from veche_pipeline.flow.dispatch import Dispatch
from veche_pipeline.flow.remembering import Ending, Remembering
from veche_pipeline.ledger.endings import FinalEnding
from veche_pipeline.ledger.lease import Lease, Overtaken
from veche_pipeline.ledger.steps import NoLease, Steps
from veche_pipeline.ledger.tasks import Acceptance, Tasks, freeze
from veche_pipeline.ledger.team_versions import TeamVersions
from veche_pipeline.memory.memories import Memories
from veche_pipeline.roles.performing import perform
from veche_pipeline.steps import observing, outcomes
from veche_pipeline.steps.patience import Patience
from veche_pipeline.steps.step import Deciding, Services
from veche_schemas.errors import CannotStart
from veche_schemas.v1.envelope_pb2 import Envelope, Outcome
from veche_schemas.v1.error_pb2 import ERROR_CODE_INTERNAL, Error

# A step that so many workers began and none finished is probably what kills them.
MOST_ATTEMPTS = 10


@dataclass(frozen=True)
class Stepper:
    tasks: Tasks
    steps: Steps
    teams: TeamVersions
    services: Services
    remembering: Remembering
    giving_way: GivingWay
    clock: Clock

    async def advance(self, envelope: Envelope) -> Dispatch:
        """Safe to repeat and to cancel. Waits while another worker holds the step, and then gives what it stored."""
        waits = backoff(longest_seconds=1)
        while True:
            match await self.steps.lease(envelope):
                case NoLease.NEEDLESS:
                    return Dispatch(envelope.tenant, envelope.task_id)
                case NoLease.STORED:
                    return await self._again(envelope)
                case NoLease.BUSY:
                    await asyncio.sleep(next(waits))
                case Lease() as lease:
                    try:
                        return await self.giving_way.run(envelope.tenant, self._run(envelope, lease))
                    except Overtaken:
                        await self.steps.count_unfinished(lease)
                    finally:
                        self.steps.drop(lease)

    async def _run(self, envelope: Envelope, lease: Lease) -> Dispatch:
        started, role, brief = time.perf_counter(), envelope.receiver, lease.brief
        deciding = Deciding()
        if lease.attempt > 1:
            observing.step_taken_over(envelope, lease.attempt)
        with span(role, envelope.tenant, envelope.task_id, envelope.traceparent) as traceparent:
            outcome, fault = await self._outcome(envelope, lease, deciding)
        outcomes.address(outcome, brief, sender=role, traceparent=traceparent, without_model=envelope.without_model)
        if role in ROLES_AFTER_RESULT and outcome.HasField("result"):
            # The task keeps the result that it has, so only a dead letter can tell of this failure.
            outcome, fault = Outcome(failure=outcome.result.error), fault or outcome.result.error.message
        if brief.task.session or brief.task.follows:
            # Later tasks inherit these ids with this task's words, so that erasing what it wrote reaches them too.
            lease.read([memory.id for sent in outcome.envelopes for memory in sent.remembrance.memories])
        earlier = lease.earlier
        if outcome.HasField("result") and not earlier:
            earlier = await retry(lambda: self.tasks.outcomes(envelope.tenant, envelope.task_id))
        result, now = outcomes.take_result(outcome, brief, earlier), self.clock()
        if result and self.services.experience and await lease.is_held():
            await self.services.experience.note(brief, [*earlier, outcome], result)

        # Store before publishing: after a crash here, the redelivered step republishes these same bytes.
        if outcome.remembered:
            final = await self._remember(lease, deciding, earlier, traceparent)
            finished, result = self.steps.finished(lease, final), final.result
        else:
            finished = await self.steps.finish(lease, outcome, freeze(result), now)
        observing.step_done(role, time.perf_counter() - started)
        observing.outcome_stored(envelope, outcome)
        if result:
            observing.task_ended(result, brief, now)
        return Dispatch.of_step(envelope, finished, fault=fault)

    async def _remember(
        self, lease: Lease, deciding: Deciding, earlier: Sequence[Outcome], traceparent: str
    ) -> FinalEnding:
        """Ends the task with its second decision. Raises Overtaken as `Steps.finish` does."""
        brief = lease.brief

        async def decide(memories: Memories) -> Acceptance:
            assert deciding.again, "a role whose outcome leaves facts can decide again"
            outcome = await deciding.again(memories)
            outcomes.address(outcome, brief, sender=lease.key[2], traceparent=traceparent)
            return Acceptance(brief, outcome, lease.memory_ids)

        ending = Ending(brief, await retry(lambda: self.teams.of(brief)), decide, earlier)
        await lease.end_through(partial(self.remembering.commit, ending))
        assert ending.final
        return ending.final

    async def _again(self, envelope: Envelope) -> Dispatch:
        observing.step_repeated(envelope.receiver)
        step = await self.steps.stored(envelope)
        # Its worker may have died between storing the failure and sending the dead letter.
        return replace(Dispatch.of_step(envelope, step, fault=step.outcome.failure.message), resumed=True)

    async def _outcome(self, envelope: Envelope, lease: Lease, deciding: Deciding) -> tuple[Outcome, str]:
        """The role's outcome, or one that ends the task. With the latter may come the cause of a dead letter."""
        role, brief = envelope.receiver, lease.brief
        if lease.attempt > MOST_ATTEMPTS:
            cause = f"The {role} step was begun {MOST_ATTEMPTS} times and never finished."
            return outcomes.failed(Error(code=ERROR_CODE_INTERNAL, message=cause)), cause
        seconds_left = None if role in ROLES_AFTER_RESULT else (time_in(brief.deadline) - self.clock()).total_seconds()
        if seconds_left is not None and seconds_left <= 0:
            return outcomes.overdue(), ""
        patience = Patience() if seconds_left is None else Patience(time.monotonic() + seconds_left)
        try:
            async with asyncio.timeout(seconds_left) as limit:
                team = await retry(lambda: self.teams.of(brief))
                outcome = await perform(
                    envelope,
                    brief,
                    lease.earlier,
                    team=team,
                    services=self.services,
                    journal=lease,
                    is_held=lease.is_held,
                    deciding=deciding,
                    patience=patience,
                    usage=lease.usage,
                )
        except Exception as error:
            if limit.expired():
                return outcomes.overdue(f"The {role} was still waiting for its model." * patience.is_waiting), ""
            if isinstance(error, CannotStart):
                raise
            crash, cause = outcomes.crash(role, envelope.tenant, envelope.task_id, error)
            return outcomes.failed(crash), cause
        return outcome, ""
