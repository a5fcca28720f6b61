"""Starts the tasks that wait. Any number of processes may do so at once, and the ledger lets one start each task."""

import asyncio
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from veche_pipeline.core.retry import retry
from veche_pipeline.core.roles import Role
from veche_pipeline.flow.admission.admitting import Admitter
from veche_pipeline.flow.arrival import reject
from veche_pipeline.flow.dispatch import Dispatch
from veche_pipeline.flow.sweeping import Publish, resumption
from veche_pipeline.ledger.limits import LimitStore
from veche_pipeline.ledger.tasks import StoredTask
from veche_pipeline.ledger.waiting import Need, Queue, TakenTask
from veche_pipeline.steps import outcomes
from veche_schemas.errors import CannotStart
from veche_schemas.v1.envelope_pb2 import Brief
from veche_schemas.v1.result_pb2 import Result

# The weight of one queue that a process has at intake at once, and of all queues with one need.
_AT_ONCE = {Need.RULES: 64, Need.ROLES: 16, Need.MODEL: 16}
_IN_ALL = 256
_BUSY_PAUSE_SECONDS, _IDLE_PAUSE_SECONDS = 0.02, 0.5


class Starter:
    def __init__(self, admitter: Admitter, limits: LimitStore, *, lease_seconds: float) -> None:
        self._admitter, self._limits, self._lease_seconds = admitter, limits, lease_seconds
        self._acceptor, self._waiting, self._turns = admitter.acceptor, admitter.waiting, admitter.turns
        self._in_hand: dict[int, asyncio.Task[None]] = {}
        self._weights: Counter[Queue] = Counter()
        self._limits_read_at = float("-inf")
        self._stopped = False

    async def run(self, publish: Publish, fail: Callable[[Exception], None]) -> None:
        """Looks often while tasks wait, and seldom while none does. `fail` hears of the errors of a start."""
        news, pause = self._admitter.news, _IDLE_PAUSE_SECONDS
        while not self._stopped:
            news.clear()
            began = time.monotonic()
            if await retry(lambda: self.start_some(publish, fail)):
                pause = _BUSY_PAUSE_SECONDS
            else:
                pause = min(1.5 * pause, _IDLE_PAUSE_SECONDS / (4 if self._turns.any_waiting else 1))
            # However long the queues are, looking at them takes at most half of the time.
            await asyncio.sleep(min(time.monotonic() - began, _IDLE_PAUSE_SECONDS))
            with suppress(TimeoutError):
                await asyncio.wait_for(news.wait(), pause)
                pause = _BUSY_PAUSE_SECONDS

    async def look(self) -> None:
        """Renews what admission knows of the limits and the queues."""
        now = self._acceptor.clock()
        if self._turns.allowances or time.monotonic() - self._limits_read_at >= _IDLE_PAUSE_SECONDS:
            self._turns.allowances, self._limits_read_at = await self._limits.allowances(now), time.monotonic()
        if self._turns.any_blocked:
            await self._waiting.unblock(now)
        await self._turns.renew(self._waiting.loads)

    async def start_some(self, publish: Publish, fail: Callable[[Exception], None]) -> int:
        """Begins to start those whose turn it is, and returns how many."""
        await self.look()
        begun, room = 0, max(_IN_ALL - len(self._in_hand), _AT_ONCE[Need.MODEL])
        planned = self._turns.plan(lambda queue: _AT_ONCE[queue[1]] - self._weights[queue], most_in_all=room)
        for queue, wanted in planned.items():
            if (allowance := self._turns.allowances.get(queue[0])) and allowance.tasks_per_second:
                wanted = await self._admitter.rates.take(queue[0], wanted, per_second=allowance.tasks_per_second)
            if not wanted:
                continue
            for taken in await self._waiting.take(queue, weight=wanted, lease_seconds=self._lease_seconds):
                if taken.number not in self._in_hand and not self._stopped:
                    self._weights[queue] += taken.weight
                    work = self._start(queue, taken, publish)
                    work = work if queue[1] is Need.RULES else self._admitter.giving_way.run(queue[0], work)
                    self._in_hand[taken.number] = starting = asyncio.create_task(work)
                    starting.add_done_callback(partial(self._finished, queue, taken, fail))
                    begun += 1
        return begun

    def stop(self) -> None:
        self._stopped = True

    async def finish(self, seconds: float) -> None:
        """Lets the starts in hand end, and cancels those that are late. They come again when their leases run out."""
        if self._in_hand:
            _, late = await asyncio.wait(self._in_hand.values(), timeout=seconds)
            for starting in late:
                starting.cancel()
            await asyncio.gather(*late, return_exceptions=True)

    def _finished(
        self, queue: Queue, taken: TakenTask, fail: Callable[[Exception], None], done: asyncio.Task[None]
    ) -> None:
        del self._in_hand[taken.number]
        self._weights[queue] -= taken.weight
        if not self._weights[queue]:
            del self._weights[queue]
            self._admitter.news.set()
        if not done.cancelled() and isinstance(error := done.exception(), Exception):
            fail(error)

    async def _start(self, queue: Queue, taken: TakenTask, publish: Publish) -> None:
        if stored := taken.stored:
            if need := await self._greater_need(stored, queue):
                await retry(lambda: self._waiting.move(taken, need))
                return
            dispatch = await self._take_in(stored.brief) if stored.waits else await self._resume(stored)
            if not dispatch.rejected:
                await publish(dispatch)
            elif await retry(lambda: self._waiting.free_id(stored.brief)):
                await self._reject(stored.brief, dispatch, publish)
        # Last, so that after a crash above another process publishes what was stored.
        await self._waiting.remove(taken)

    async def _reject(self, brief: Brief, rejection: Dispatch, publish: Publish) -> None:
        """A rejection is not stored, so all of the task's senders must hear of it now."""
        senders = self._acceptor.senders
        further = await retry(lambda: senders.of(brief.task.tenant, brief.task.id, brief.digest))
        for dispatch in (rejection, *map(rejection.for_further, further)):
            await publish(dispatch)
        await retry(lambda: senders.remove(further))
        error = Result.FromString(rejection.result or b"").error
        await retry(lambda: self._waiting.forget_rejected(brief, error))

    async def _greater_need(self, stored: StoredTask, queue: Queue) -> Need | None:
        """A follower that came before its case was queued without the question and the team that it inherits."""
        if not (stored.waits and stored.brief.task.follows):
            return None
        need = await self._admitter.need_of_follower(stored.brief.task)
        return need if need and need.exceeds(queue[1]) else None

    async def _resume(self, stored: StoredTask) -> Dispatch:
        return await retry(lambda: resumption(self._acceptor.tasks, stored))

    async def _take_in(self, brief: Brief) -> Dispatch:
        try:
            return await self._acceptor.start(brief)
        except CannotStart:
            raise
        except Exception as error:
            task, address = brief.task, brief.return_address if brief.HasField("return_address") else None
            crash, _ = outcomes.crash(Role.INTAKE, task.tenant, task.id, error)
            return reject(task, crash, address, content=brief.digest)
