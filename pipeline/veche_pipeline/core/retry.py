"""Waiting out an outage."""

import asyncio
import random
from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from typing import TypeVar

import structlog

from veche_pipeline.core.outages import is_outage
from veche_schemas.errors import Unavailable

T = TypeVar("T")

log = structlog.get_logger()


def backoff(first_seconds: float = 0.05, longest_seconds: float = 3.0) -> Iterator[float]:
    """Doubling pauses, jittered so that the callers who failed together do not return together."""
    seconds = first_seconds
    while True:
        yield seconds * random.uniform(0.5, 1)
        seconds = min(2 * seconds, longest_seconds)


def is_transient(error: BaseException) -> bool:
    return isinstance(error, Unavailable) or is_outage(error)


async def retry(work: Callable[[], Awaitable[T]], transient: Callable[[Exception], bool] = is_transient) -> T:
    """Repeats `work`, which must be safe to repeat, for as long as its errors are `transient`."""
    waits = backoff()
    while True:
        try:
            return await work()
        except Exception as error:
            if not transient(error):
                raise
            log.warning("waiting out an outage", error=type(error).__name__)
        await asyncio.sleep(next(waits))


async def every(seconds: float, work: Callable[[], Awaitable[None]], *, sooner: asyncio.Event | None = None) -> None:
    """Does a chore until cancelled, with a pause between that `sooner` cuts short."""
    sooner = sooner or asyncio.Event()
    while True:
        sooner.clear()
        await retry(work)
        with suppress(TimeoutError):
            await asyncio.wait_for(sooner.wait(), seconds)
