"""Keeps workers that cannot share work from running at the same time, so that a rolling upgrade is safe.

A worker of release 0.1.0 stops at a team in today's syntax, cannot resume today's steps, and gives every task to
the default team. So a new worker takes nothing, and activates no team, until the last of those has left.
"""

import asyncio
import itertools

import structlog
from aiokafka.errors import KafkaError

from veche_consumers.kafka.broker import WORKER_CLIENT_ID
from veche_consumers.kafka.health import Health, serve_probes
from veche_consumers.kafka.topics import admin_client, group_members
from veche_consumers.settings import Settings

_LOOK_SECONDS = 1
_LOOKS_BETWEEN_WARNINGS = 60

log = structlog.get_logger()


async def incompatible_workers(settings: Settings) -> set[str]:
    """The hosts of the members of any role's group that are of another generation. It waits out an election."""
    async with admin_client(settings) as admin:
        while True:
            try:
                members = await group_members(admin, settings)
            except KafkaError as error:
                if not error.retriable:
                    raise
                log.warning("the consumer groups could not be read", error=type(error).__name__)
                await asyncio.sleep(_LOOK_SECONDS)
            else:
                return {member.host for member in members if member.client_id != WORKER_CLIENT_ID}


async def stand_by(settings: Settings) -> None:
    """Returns once they have all left.

    The probes say "ready" meanwhile, since a rolling upgrade stops an old pod only when a new one is.
    """
    health = Health(settings.stall_seconds, lambda _: False, started=True)
    async with serve_probes(health, settings.metrics_host, settings.metrics_port):
        for looks in itertools.count():
            if not (hosts := await incompatible_workers(settings)):
                return
            if looks % _LOOKS_BETWEEN_WARNINGS == 0:
                log.warning("standing by until the workers of another release have stopped", hosts=sorted(hosts))
            await asyncio.sleep(_LOOK_SECONDS)
