"""Work that outlives the request that began it."""

import asyncio
from collections import Counter
from collections.abc import Coroutine
from typing import Any, TypeVar

from veche_consumers.api.problems import log_fault
from veche_pipeline.access.refusals import Busy
from veche_schemas.errors import Failure

T = TypeVar("T")


class Background:
    def __init__(self, *, most_per_tenant: int) -> None:
        self._most = most_per_tenant
        self._running: dict[asyncio.Task[Any], str] = {}
        self._counts: Counter[str] = Counter()

    def require_room(self, tenant: str) -> None:
        if self._counts[tenant] >= self._most:
            raise Busy(f"This tenant already has {self._most:,} tasks running.", retry_seconds=1)

    def start(self, tenant: str, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        task = asyncio.create_task(work)
        self._running[task] = tenant
        self._counts[tenant] += 1
        task.add_done_callback(self._forget)
        return task

    async def finish(self, seconds: float) -> None:
        """Waits for what is running, but no longer than this."""
        if self._running:
            await asyncio.wait([*self._running], timeout=seconds)

    async def stop(self) -> None:
        for task in self._running:
            task.cancel()
        await asyncio.gather(*self._running, return_exceptions=True)

    def _forget(self, task: asyncio.Task[Any]) -> None:
        self._counts[self._running.pop(task)] -= 1
        error = None if task.cancelled() else task.exception()
        # The request may be over, and then only the log can tell. A Failure is a refusal, which is stored or replied.
        if isinstance(error, Exception) and not isinstance(error, Failure):
            log_fault(error)
