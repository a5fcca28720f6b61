"""Shares out work that is too heavy to do much of at once."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from weakref import WeakValueDictionary


class TenantTurns:
    """One at a time for each tenant, so that no tenant's queue holds up another's."""

    def __init__(self, most: int) -> None:
        self._all = asyncio.Semaphore(most)
        self._by_tenant: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    @asynccontextmanager
    async def take(self, tenant: str) -> AsyncIterator[None]:
        async with self._by_tenant.setdefault(tenant, asyncio.Lock()), self._all:
            yield
