"""Runs the reasoner a slice at a time, so that a long task stops neither probes, leases nor other tenants.

A thread would do that too, but it would fight the event loop for the interpreter, and share caches that take no locks.
"""

import asyncio
import threading
from collections.abc import Callable
from time import perf_counter
from typing import Any, TypeVar, cast

from greenlet import greenlet

from veche_ontology.language.pacing import between_steps

T = TypeVar("T")

_SLICE_SECONDS = 0.001
_PAUSED = object()


class _Runner:
    """A call stack of its own. Making one costs several times as much as using it again."""

    def __init__(self) -> None:
        self._stack = greenlet(self._serve)
        self._slice_ends_at = 0.0

    def run_slice(self, work: Callable[[], object] | None = None) -> Any:
        """Begins `work`, or goes on with it. Returns its result or _PAUSED, or raises its error and is then spent."""
        self._stack.parent = greenlet.getcurrent()
        self._slice_ends_at = perf_counter() + _SLICE_SECONDS
        return self._stack.switch([work])

    def _serve(self, waiting: list[Callable[[], object]]) -> None:
        between_steps.set(self._pause_if_due)
        while True:
            # Popped, so that an idle runner does not keep the facts of its last tenant alive.
            waiting = self._hand_back(waiting.pop()())

    def _pause_if_due(self) -> None:
        if perf_counter() > self._slice_ends_at:
            self._hand_back(_PAUSED)

    def _hand_back(self, value: object) -> Any:
        assert self._stack.parent is not None
        return self._stack.parent.switch(value)


class _Idle(threading.local):
    runner: _Runner | None = None


_idle = _Idle()


async def in_slices(work: Callable[[], T], lock: asyncio.Lock) -> T:
    """Holds `lock` for all of `work`. Quick work never yields. Work that has begun is finished, even if cancelled."""
    await lock.acquire()
    runner, _idle.runner = _idle.runner or _Runner(), None
    result = None
    try:
        result = runner.run_slice(work)
    finally:
        if result is not _PAUSED:
            lock.release()
    if result is _PAUSED:
        result = await asyncio.shield(_finish(runner, lock))
    else:
        _idle.runner = runner
    return cast(T, result)


async def _finish(runner: _Runner, lock: asyncio.Lock) -> object:
    try:
        while (result := runner.run_slice()) is _PAUSED:  # noqa: ASYNC110 (it yields, and waits for nothing)
            await asyncio.sleep(0)
    finally:
        lock.release()
    return result
