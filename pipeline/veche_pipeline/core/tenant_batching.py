"""Batches that all tenants share, and in which none waits for another's lock."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Any, Generic
from weakref import WeakValueDictionary

from veche_pipeline.core.batching import Batcher, Item, Reply


class Locked(Exception):
    """A batch took no effect, because one of these tenants is locked and may stay so for long."""

    def __init__(self, *tenants: str) -> None:
        self.tenants = tenants


class TenantBatcher(Generic[Item, Reply]):
    """As Batcher, but `run` may raise Locked. The tenants that it names then get batches of their own.

    Those go to `run_apart`, which waits for the lock. A tenant comes back once it has no call left there.
    """

    def __init__(
        self,
        run: Callable[[list[Item]], Awaitable[Sequence[Reply]]],
        run_apart: Callable[[list[Item]], Awaitable[Sequence[Reply]]],
        tenant_of: Callable[[Item], str],
        **options: Any,
    ) -> None:
        self._run, self._tenant_of = run, tenant_of
        self._together = Batcher(self._run_together, **options)
        self._new_batcher = partial(Batcher, run_apart, **options)
        self._apart: WeakValueDictionary[str, Batcher[Item, Reply]] = WeakValueDictionary()

    async def __call__(self, item: Item) -> Reply:
        reply = await self._together(item)
        return await reply(item) if isinstance(reply, Batcher) else reply

    async def _run_together(self, items: list[Item]) -> Sequence[Reply | Batcher[Item, Reply]]:
        """In place of its reply, an item may get the batcher that it must go to."""
        apart, tenants = dict(self._apart), [*map(self._tenant_of, items)]
        while True:
            free = [item for item, tenant in zip(items, tenants, strict=True) if tenant not in apart]
            try:
                replies = iter(await self._run(free) if free else ())
            except Locked as locked:
                apart |= {tenant: self._apart.setdefault(tenant, self._new_batcher()) for tenant in locked.tenants}
            else:
                return [apart.get(tenant) or next(replies) for tenant in tenants]
