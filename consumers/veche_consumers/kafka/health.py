"""Whether a worker is consuming, and the small HTTP server that says so."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

import structlog
from aiohttp import web
from aiokafka.errors import KafkaError
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from veche_consumers.kafka.consumer import RoleConsumer
from veche_pipeline.core import metrics
from veche_pipeline.core.outages import is_outage
from veche_pipeline.database.pool import Pool
from veche_pipeline.ledger.erasure import is_any_erasing
from veche_schemas.errors import CannotStart

_LONGEST_PAUSE_SECONDS = 5

log = structlog.get_logger()


@dataclass
class Health:
    stall_seconds: float
    is_working: Callable[[str], bool]
    consumers: Sequence[RoleConsumer] = ()
    started: bool = False
    halted: bool = False
    stopping: bool = False
    pool: Pool | None = None  # To ask whether an erasure is what the work waits for.
    _lag: dict[RoleConsumer, int] = field(default_factory=dict)

    @property
    def stalled(self) -> list[str]:
        """The roles that have lost the broker, or that have work and do none of it."""
        if self.halted or self.stopping or not self.started:
            return []
        since = time.monotonic() - self.stall_seconds
        return sorted({consumer.role for consumer in self.consumers if consumer.progressed_at < since})

    @property
    def unready(self) -> str:
        """Why the worker is not at work. Empty when it is."""
        reasons = {
            "halted by a flood of dead letters": self.halted,
            "stopping": self.stopping,
            "starting": not (self.started and all(consumer.joined for consumer in self.consumers)),
            "stalled": bool(self.stalled),
        }
        return next((reason for reason, holds in reasons.items() if holds), "")

    async def watch(self) -> None:
        """Runs until it is cancelled."""
        pause = min(_LONGEST_PAUSE_SECONDS, self.stall_seconds / 4)
        while True:
            await asyncio.gather(*(self._measure_lag(consumer, pause) for consumer in self.consumers))
            self._report()
            await asyncio.sleep(pause)

    async def _measure_lag(self, consumer: RoleConsumer, seconds: float) -> None:
        try:
            lag = self._lag[consumer] = await asyncio.wait_for(consumer.lag(), seconds)
        except (KafkaError, TimeoutError) as error:
            log.warning("the lag could not be measured", role=consumer.role, error=type(error).__name__)
            return
        # A long model call is no stall.
        if not lag or self.is_working(consumer.role) or await self._waits_for_erasure(consumer, seconds):
            consumer.progressed_at = time.monotonic()

    async def _waits_for_erasure(self, consumer: RoleConsumer, seconds: float) -> bool:
        """That is no stall either. A restart would undo the erasure, and so a long one would never end."""
        if self.pool is None or consumer.progressed_at > time.monotonic() - seconds:
            return False
        try:
            return await asyncio.wait_for(is_any_erasing(self.pool), seconds)
        except Exception as error:
            if not is_outage(error):
                raise
            return False

    def _report(self) -> None:
        for role in {consumer.role for consumer in self.consumers}:
            own = [consumer for consumer in self.consumers if consumer.role == role]
            metrics.LAG.labels(role).set(sum(self._lag.get(consumer, 0) for consumer in own))
            metrics.IN_FLIGHT.labels(role).set(sum(consumer.in_hand for consumer in own))
            metrics.STALLED.labels(role).set(role in self.stalled)
            metrics.DEAD_LETTERS.labels(role)


@asynccontextmanager
async def serve_probes(health: Health, host: str, port: int) -> AsyncIterator[int]:
    """Yields the port. It is served from the worker's own event loop, so a blocked loop fails its probes."""

    async def scrape(_: web.Request) -> web.Response:
        return web.Response(body=generate_latest(), headers={"Content-Type": CONTENT_TYPE_LATEST})

    async def live(_: web.Request) -> web.Response:
        return _verdict(f"stalled: {', '.join(health.stalled)}" if health.stalled else "")

    async def ready(_: web.Request) -> web.Response:
        return _verdict(health.unready)

    app = web.Application()
    app.add_routes([web.get("/metrics", scrape), web.get("/healthz", live), web.get("/readyz", ready)])
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, host, port).start()
        except OSError as error:
            raise CannotStart(f"VECHE_METRICS_PORT: cannot listen on {host}:{port}: {error.strerror}") from error
        yield runner.addresses[0][1]
    finally:
        await runner.cleanup()


def _verdict(problem: str) -> web.Response:
    return web.Response(text=f"{problem or 'ok'}\n", status=503 if problem else 200)
