"""FastStream's broker, which starts and stops a worker's consumers."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

import structlog
from faststream.kafka import KafkaBroker

from veche_consumers.settings import Settings
from veche_schemas.connections import Consumer

# Raise the number in a release whose workers cannot run beside those of the last. See standby.py.
WORKER_CLIENT_ID = "veche-worker-2"

_STOP_SECONDS = 3

log = structlog.get_logger()


@asynccontextmanager
async def open_broker(settings: Settings) -> AsyncIterator[KafkaBroker]:
    """Add its subscribers and then start it. They leave their groups together, so that others take over at once."""
    connection = settings.connection()
    del connection["client_id"]
    broker = KafkaBroker(
        client_id=WORKER_CLIENT_ID,
        consumer_only=True,
        allow_auto_create_topics=False,
        apply_types=False,
        logger=None,
    )
    await broker.connect()
    # Our consumers connect as every other client of Veche's does, so FastStream needs no address and no login.
    broker.config.broker_config.builder = partial(Consumer, **connection, retry_backoff_ms=300)
    try:
        yield broker
    finally:
        try:
            async with asyncio.timeout(_STOP_SECONDS):
                await asyncio.gather(*(subscriber.stop() for subscriber in broker.subscribers))
                await broker.stop()
        except TimeoutError:
            log.warning("stopped without leaving the groups, so others take over when the session ends")
