"""Holding a tenant to its tasks per second on all workers, with about one round trip for each tenth of a second's."""

import asyncio
from collections import Counter
from weakref import WeakValueDictionary

from veche_pipeline.core.clock import Clock
from veche_pipeline.core.retry import retry
from veche_pipeline.ledger.limits import LimitStore


class Rates:
    def __init__(self, limits: LimitStore, clock: Clock) -> None:
        self._limits, self._clock = limits, clock
        self._spare: Counter[str] = Counter()
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def take(self, tenant: str, wanted: int, *, per_second: float) -> int:
        """How many of the wanted tasks may start now."""
        async with self._locks.setdefault(tenant, asyncio.Lock()):
            ahead = int(min(per_second / 10, 10_000))
            self._spare[tenant] = min(self._spare[tenant], ahead)  # The limit may have been lowered.
            if (missing := wanted - self._spare[tenant]) > 0:
                more = await retry(lambda: self._limits.take_starts(tenant, max(missing, ahead), self._clock()))
                self._spare[tenant] += more
            granted = min(wanted, self._spare[tenant])
            self._spare[tenant] -= granted
            return granted
