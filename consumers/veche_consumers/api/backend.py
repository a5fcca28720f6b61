"""All that the routes and the MCP tools work with."""

import math
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field

from limits import RateLimitItemPerMinute
from limits.aio.storage import MemoryStorage
from limits.aio.strategies import FixedWindowRateLimiter

from veche_consumers.api.background import Background
from veche_consumers.api.oidc.provider import open_provider
from veche_consumers.api.oidc.tokens import TokenVerifier
from veche_consumers.api.transports import EmbeddedTransport, KafkaTransport
from veche_consumers.api.turns import TenantTurns
from veche_consumers.api_settings import ApiSettings
from veche_consumers.runtime import Runtime
from veche_pipeline.access.keys import Keys
from veche_pipeline.access.memories import MemoryAccess
from veche_pipeline.access.queued import QueuedTasks
from veche_pipeline.access.refusals import Busy
from veche_pipeline.access.search.index import SearchIndex
from veche_pipeline.access.tasks import TaskAccess
from veche_schemas.client import Client
from veche_schemas.v1.api_pb2 import ApiKey

# Each is read in a process of its own, which may take much memory.
_DOCUMENTS_AT_ONCE = 2


@dataclass(frozen=True)
class Backend:
    runtime: Runtime
    limits: ApiSettings
    keys: Keys
    tasks: TaskAccess
    memory: MemoryAccess
    search: SearchIndex
    transport: EmbeddedTransport | KafkaTransport
    rate: FixedWindowRateLimiter
    tokens: TokenVerifier | None
    document_turns: TenantTurns = field(default_factory=lambda: TenantTurns(_DOCUMENTS_AT_ONCE))

    async def count_request(self, key: ApiKey) -> None:
        """Raises Busy when the key has used up its minute."""
        allowance = RateLimitItemPerMinute(self.limits.api_requests_per_minute)
        if not await self.rate.hit(allowance, key.id):
            seconds = math.ceil((await self.rate.get_window_stats(allowance, key.id)).reset_time - time.time())
            raise Busy(f"A key may make {allowance.amount:,} requests a minute.", retry_seconds=max(1, seconds))


@asynccontextmanager
async def open_backend(runtime: Runtime, limits: ApiSettings) -> AsyncIterator[Backend]:
    """On the way out, tasks in hand are dropped where they are. The ledger has them."""
    settings, pool, clock = runtime.settings, runtime.pool, runtime.clock
    background = Background(most_per_tenant=settings.open_tasks)
    async with AsyncExitStack() as stack:
        transport: EmbeddedTransport | KafkaTransport
        if settings.kafka:
            client = await stack.enter_async_context(Client(settings))
            transport = KafkaTransport(runtime, background, client, QueuedTasks(pool, clock))
        else:
            transport = EmbeddedTransport(runtime, background, QueuedTasks(pool, clock))
            await transport.resume()
        stack.push_async_callback(background.stop)
        stack.push_async_callback(runtime.starter.finish, 0)
        memory = MemoryAccess(pool, runtime.services.memories, runtime.teams, transport)
        tasks = TaskAccess(pool, runtime.tasks, runtime.waiting, runtime.teams, transport, clock)
        tokens = None
        if limits.oidc_issuer:
            tokens = TokenVerifier(limits, await stack.enter_async_context(open_provider(limits, clock)), clock)
        rate = FixedWindowRateLimiter(MemoryStorage())
        yield Backend(runtime, limits, Keys(pool, clock), tasks, memory, SearchIndex(pool), transport, rate, tokens)
