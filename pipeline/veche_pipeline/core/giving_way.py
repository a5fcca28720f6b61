"""Keeps the event loop's rounds short while tasks that need only the rules are about.

Such a task waits for Kafka or PostgreSQL many times, and after each the loop first runs all else that is ready. With
hundreds of steps in hand, that is most of the task's time. So the slower work then goes on one piece a round.
"""

import asyncio
import time
import types
from collections.abc import AsyncIterator, Callable, Coroutine, Generator
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any, TypeVar

from veche_pipeline.core.fair_semaphore import FairSemaphore, current_tenant

T = TypeVar("T")

# For so long after a quick task, another is expected. Otherwise slow work runs in full rounds, which costs less.
_EXPECTED_SECONDS = 10

_is_holding: ContextVar[bool] = ContextVar("is_holding", default=False)


@asynccontextmanager
async def holding(shared: AbstractAsyncContextManager[T]) -> AsyncIterator[T]:
    """For a lock or a connection that quick tasks need too. Were its holder to give way, they would wait with it."""
    before = _is_holding.get()
    _is_holding.set(True)
    try:
        async with shared as taken:
            yield taken
    finally:
        _is_holding.set(before)


class GivingWay:
    def __init__(self, seconds: Callable[[], float] = time.monotonic) -> None:
        self._seconds, self._until = seconds, float("-inf")
        self._turns = FairSemaphore(1)

    def note_quick_task(self) -> None:
        self._until = self._seconds() + _EXPECTED_SECONDS

    async def run(self, tenant: str, work: Coroutine[Any, Any, T]) -> T:
        """As `await work`, but at its start and after each of its waits it may wait for its tenant's turn."""
        current_tenant.set(tenant)
        _is_holding.set(False)  # A task inherits this from the one that made it.
        return await self._piece_by_piece(work)

    @types.coroutine
    def _piece_by_piece(self, work: Coroutine[Any, Any, T]) -> Generator[Any, None, T]:
        awaited: list[Any] = []  # What its last piece waits for.
        while True:
            try:
                yield from awaited
                if self._seconds() < self._until and not _is_holding.get():
                    yield from self._wait_for_turn().__await__()
                resume = partial(work.send, None)
            except BaseException as error:  # Such as a cancellation, which `work` must meet where it waits.
                resume = partial(work.throw, error)
            try:
                awaited = [resume()]
            except StopIteration as returned:
                result: T = returned.value
                return result

    async def _wait_for_turn(self) -> None:
        async with self._turns:
            await asyncio.sleep(0)
