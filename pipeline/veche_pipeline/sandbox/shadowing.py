"""Has each team's shadow decide the tasks that the version in force has decided, and stores where they differ.

It works from the ledger, after a task has its result. So no live task waits for a shadow, or can be failed by one.
"""

import asyncio
import time
from collections.abc import Callable

from veche_pipeline.core import metrics
from veche_pipeline.core.outages import is_outage
from veche_pipeline.ledger.shadows import Comparison, Shadows, WaitingTask
from veche_pipeline.sandbox.replay import Replayer
from veche_pipeline.sandbox.reuse import Outside
from veche_pipeline.sandbox.whatif import ChangedDecision, Skipped, compare
from veche_pipeline.steps import observing
from veche_pipeline.teams.team import Team
from veche_schemas.v1.trace_pb2 import Trace

_LEASE_SECONDS = 600
_TAKEN_AT_ONCE = 16
_LONGEST_SECONDS = 120
_MOST_ATTEMPTS = 2  # A task that keeps being left half done may be what stops the worker.
_REST_FOR_EACH_SECOND = 3  # So that it uses a quarter of the process's time at most, and less when that is busy.
_IDLE_SECONDS = 300


class Shadowing:
    def __init__(self, shadows: Shadows, new_replayer: Callable[[], Replayer]) -> None:
        self._shadows = shadows
        self._new_replayer = new_replayer
        self._replayer: Replayer | None = None  # It holds a copy of the standing facts.
        self._candidates: dict[str, Team] = {}  # By team. It keeps them loaded.
        self._used_at = time.monotonic()

    async def run(self, *, paced: bool = True) -> None:
        """Compares the tasks that wait. Safe to cancel, and in many workers at once."""
        while waiting := await self._shadows.take(most=_TAKEN_AT_ONCE, lease_seconds=_LEASE_SECONDS):
            replayer = self._replayer = self._replayer or self._new_replayer()
            for task in waiting:
                began = time.process_time()
                comparison = await self._compare(replayer, task)
                if await self._shadows.record(task, comparison):
                    metrics.SHADOW_COMPARISONS.labels(task.team, comparison.outcome).inc()
                await asyncio.sleep(paced * _REST_FOR_EACH_SECOND * min(1, time.process_time() - began))
            self._used_at = time.monotonic()
        if time.monotonic() - self._used_at > _IDLE_SECONDS:
            self._replayer, self._candidates, self._used_at = None, {}, time.monotonic()
            await self._shadows.prune()

    async def _compare(self, replayer: Replayer, task: WaitingTask) -> Comparison:
        trace = await replayer.sandbox.tasks.trace(task.tenant, task.task_id) or Trace()
        found = Skipped.UNFINISHED if task.attempt > _MOST_ATTEMPTS else await self._decide(replayer, task, trace)
        match found:
            case None:
                return Comparison("same")
            case Skipped():
                return Comparison("skipped", reason=found.value)
            case ChangedDecision():
                revision = trace.brief.context.revision
                return Comparison("different", "", found.aspects, found.after, found.memory_ids, revision)

    async def _decide(self, replayer: Replayer, task: WaitingTask, trace: Trace) -> ChangedDecision | Skipped | None:
        may_call = Outside.MODELS if task.model_calls else Outside.NOTHING
        try:
            async with asyncio.timeout(_LONGEST_SECONDS) as limit:
                candidate = self._candidates[task.team] = await replayer.teams.get(task.version, task.team)
                with metrics.in_shadow():
                    return await compare(replayer, trace, candidate, may_call=may_call)
        except Exception as error:
            if not limit.expired():
                if is_outage(error):
                    raise
                with metrics.in_shadow():
                    observing.step_crashed("shadow", task.tenant, task.task_id, error)
            return Skipped.UNFINISHED
