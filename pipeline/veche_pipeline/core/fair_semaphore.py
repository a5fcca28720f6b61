"""A semaphore whose waiters take turns by tenant."""

import asyncio
from collections import deque
from contextvars import ContextVar

# Whom the running task works for. Empty for Veche's own chores.
current_tenant: ContextVar[str] = ContextVar("current_tenant", default="")


class FairSemaphore:
    """However many waiters a tenant has, another's first waits for only one of them."""

    def __init__(self, slots: int) -> None:
        self._free = slots
        self._waiters: dict[str, deque[asyncio.Future[None]]] = {}  # In the order of their next turns.

    async def __aenter__(self) -> None:
        if self._free:
            self._free -= 1
            return
        turn = asyncio.get_running_loop().create_future()
        self._waiters.setdefault(current_tenant.get(), deque()).append(turn)
        try:
            await turn
        except asyncio.CancelledError:
            if not turn.cancelled():
                self._release()
            raise

    async def __aexit__(self, *_: object) -> None:
        self._release()

    def _release(self) -> None:
        while self._waiters:
            waiters = self._waiters.pop(tenant := next(iter(self._waiters)))
            turn = waiters.popleft()
            if waiters:
                self._waiters[tenant] = waiters
            if not turn.done():
                turn.set_result(None)
                return
        self._free += 1
