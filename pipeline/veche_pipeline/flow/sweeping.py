"""The sweeper: it does for a task what no redelivery would. Any number of workers may sweep at once."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

from veche_pipeline.core import metrics
from veche_pipeline.core.clock import Clock
from veche_pipeline.core.roles import ROLES_JOINING_PARTS
from veche_pipeline.core.tenant_batching import Locked
from veche_pipeline.database.pool import Pool
from veche_pipeline.flow.dispatch import Dispatch
from veche_pipeline.ledger.further_senders import FurtherSender, FurtherSenders
from veche_pipeline.ledger.tasks import StoredTask, Tasks
from veche_pipeline.ledger.usage import sum_up_usage
from veche_pipeline.ledger.waiting import REASONS, WaitingTasks
from veche_pipeline.memory.store.answers import CommandAnswers
from veche_pipeline.steps import observing, outcomes
from veche_schemas.v1.envelope_pb2 import Brief, Outcome

Publish = Callable[[Dispatch], Awaitable[None]]

_RETRY_AFTER = timedelta(minutes=2)
_BATCH = 200
PRUNED_AT_ONCE = 2000


def next_look(brief: Brief, now: datetime) -> datetime:
    """When to suspect that a running task's messages were lost."""
    return min(now + _RETRY_AFTER, brief.deadline.ToDatetime(UTC))


@dataclass(frozen=True)
class Sweeper:
    tasks: Tasks
    waiting: WaitingTasks
    senders: FurtherSenders
    answers: CommandAnswers
    pool: Pool
    clock: Clock
    retention: timedelta

    async def sweep(self, publish: Publish) -> None:
        await self.watch(publish)
        await self.prune()

    async def watch(self, publish: Publish) -> None:
        """Escalates overdue tasks, resends the messages of slow ones, and publishes waiting results."""
        while due := await self.tasks.take_due(now=self.clock(), most=_BATCH):
            await asyncio.gather(*(self._attend_unless_locked(task, publish) for task in due))
        while senders := await self.senders.take_due(now=self.clock(), most=_BATCH):
            await asyncio.gather(*(self._answer(sender, publish) for sender in senders))
            await self.senders.remove(senders)
        await sum_up_usage(self.pool)
        metrics.OPEN_TASKS.set(await self.tasks.count_open())
        waiting = await self.waiting.count_by_reason(self.clock())
        for reason in REASONS:
            metrics.WAITING_TASKS.labels(reason).set(waiting[reason])

    async def prune(self) -> None:
        before = self.clock() - self.retention
        while pruned := await self.tasks.prune(before=before, most=PRUNED_AT_ONCE):
            metrics.SWEPT.labels("pruned").inc(pruned)
        await self.answers.prune(before=before)

    async def _attend_unless_locked(self, task: StoredTask, publish: Publish) -> None:
        with suppress(Locked):  # It comes due again, and no other tenant's deadline waits for the erasure.
            await self._attend(task, publish)

    async def _attend(self, task: StoredTask, publish: Publish) -> None:
        now = self.clock()
        if task.unpublished:
            await publish(Dispatch.of_result(task))
            await self.tasks.mark_published(task)
            metrics.SWEPT.labels("published").inc()
        elif task.result is None and now >= task.brief.deadline.ToDatetime(UTC):
            if await end_from_outside(self.tasks, task, await self._overdue(task, now), now):
                metrics.SWEPT.labels("expired").inc()
        elif task.waits:
            await self.tasks.look_again(task, at=task.brief.deadline.ToDatetime(UTC))
        else:
            await publish(await resumption(self.tasks, task))
            await self.tasks.look_again(task, at=now + _RETRY_AFTER if task.result else next_look(task.brief, now))
            metrics.SWEPT.labels("retried").inc()

    async def _answer(self, sender: FurtherSender, publish: Publish) -> None:
        """If their task was rejected as it started, they have heard so, and its id may now be another task's."""
        task = await self.tasks.find(sender.tenant, sender.task_id)
        if task and task.result is not None and task.digest in (None, sender.digest):
            await publish(Dispatch.of_result(task).for_further(sender))

    async def _overdue(self, task: StoredTask, now: datetime) -> Outcome:
        if not task.waits:
            return outcomes.overdue()
        reason = await self.waiting.reason(task.tenant, task.id, now)
        overdue = outcomes.overdue(f"It never started, because {REASONS[reason or 'turn']}.")
        # A follower has yet to inherit its case's facts, so nobody could decide it. Its case stays open instead.
        return outcomes.failed(overdue.result.error) if task.brief.task.follows else overdue


async def end_from_outside(tasks: Tasks, task: StoredTask, outcome: Outcome, now: datetime) -> bool:
    """Competes for the task's one result, which the next sweep publishes. False if another ending came first."""
    if task.result is not None:
        return False
    result = outcomes.take_result(outcome, task.brief, await tasks.outcomes(task.tenant, task.id))
    assert result is not None
    if ended := await tasks.end(result, now=now):
        observing.task_ended(result, task.brief, now)
    return ended


async def resumption(tasks: Tasks, task: StoredTask) -> Dispatch:
    """The result if there is one, and the messages that continue the task wherever it stopped.

    Those are what the latest step outside the specialists sent. Finished specialists answer them from the ledger.
    """
    earlier = [] if task.settled else await tasks.outcomes(task.tenant, task.id)
    handovers = [
        sent for outcome in earlier if (sent := outcome.envelopes) and sent[0].receiver not in ROLES_JOINING_PARTS
    ]
    return replace(Dispatch.of_result(task), envelopes=handovers[-1] if handovers else ())
