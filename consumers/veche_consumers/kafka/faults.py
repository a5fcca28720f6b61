"""Telling a fault of ours, which should halt the worker, from one tenant's poisonous tasks, which should not."""

import time
from collections import deque
from collections.abc import Callable

_WINDOW_SECONDS = 60


class TooManyDeadLetters(Exception):
    """So many messages have failed that the fault is probably ours. Stop, and leave the rest where they are."""


class Faults:
    """The crashes of the last minute. Those of the tenant with the most are left out, as they may be its own doing."""

    def __init__(self, limit: int, seconds: Callable[[], float] = time.monotonic) -> None:
        self._limit, self._seconds = limit, seconds
        self._times: dict[str, deque[float]] = {}

    def count(self, tenant: str) -> None:
        """Raises TooManyDeadLetters past the limit. The tenant is empty for a message that only Veche could send."""
        now = self._seconds()
        self._times.setdefault(tenant, deque(maxlen=self._limit + 1)).append(now)
        for name, times in [*self._times.items()]:
            while times and now - times[0] >= _WINDOW_SECONDS:
                times.popleft()
            if not times:
                del self._times[name]
        excused = max((len(times) for name, times in self._times.items() if name), default=0)
        if sum(map(len, self._times.values())) - excused > self._limit:
            raise TooManyDeadLetters
