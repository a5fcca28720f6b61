"""`veche worker`."""

import asyncio
import signal
import sys
from collections.abc import Callable, Coroutine
from functools import partial
from typing import Annotated, Any

from cyclopts import Parameter

from veche_consumers.kafka.standby import incompatible_workers, stand_by
from veche_consumers.kafka.topic_settings import require_producers_times
from veche_consumers.kafka.topics import require_topics
from veche_consumers.kafka.worker import ROLES, Worker
from veche_consumers.runtime import open_runtime
from veche_consumers.settings import Settings, read
from veche_consumers.telemetry import configure_logs, exporting_spans
from veche_pipeline.teams.checks import require_endpoints, require_sound
from veche_pipeline.teams.team import load_team
from veche_schemas.errors import CannotStart


async def worker(*, role: Annotated[tuple[str, ...], Parameter(consume_multiple=False)] = ROLES) -> int:
    """Run roles on Kafka until SIGTERM or Ctrl-C, and then finish the steps in hand.

    Parameters
    ----------
    role
        A role to run. Repeat the option for several.
    """
    if unknown := [name for name in role if name not in ROLES]:
        raise CannotStart(f"--role {unknown[0]}: the roles are {', '.join(ROLES)}.")
    settings = read(Settings)
    settings.connection()
    configure_logs(settings.log_level)
    if await incompatible_workers(settings):
        await _rehearse(settings)
        if not await _unless_stopped(stand_by(settings)):
            return 0
    with exporting_spans():
        async with open_runtime(settings, deploy=True) as runtime:
            daemon = Worker(runtime, role)
            _on_stop(daemon.stop)
            await daemon.run()
    return 0


async def _rehearse(settings: Settings) -> None:
    """Fails as the start would, and activates nothing. A worker that cannot start must not displace one that runs."""
    await require_topics(settings)
    await require_producers_times(settings)
    async with open_runtime(settings) as runtime:
        for team in (await runtime.teams.current(), *map(load_team, settings.teams.values())):
            require_endpoints(team, runtime.services.chat)
            require_sound(team)
        await runtime.services.models.warm()


async def _unless_stopped(waiting: Coroutine[Any, Any, None]) -> bool:
    task = asyncio.create_task(waiting)
    _on_stop(task.cancel)
    await asyncio.wait([task])
    if task.cancelled():
        return False
    task.result()
    # Until the worker runs, it has nothing in hand to finish.
    _on_stop(partial(sys.exit, 0))
    return True


def _on_stop(act: Callable[[], object]) -> None:
    for stop in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(stop, act)
