"""`veche worker`."""

import asyncio
import signal
from typing import Annotated

from cyclopts import Parameter

from veche_consumers.kafka.worker import ROLES, Worker
from veche_consumers.runtime import open_runtime
from veche_consumers.settings import Settings, read
from veche_consumers.telemetry import configure_logs, exporting_spans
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
    with exporting_spans():
        async with open_runtime(settings, deploy=True) as runtime:
            daemon = Worker(runtime, role)
            for stop in (signal.SIGTERM, signal.SIGINT):
                asyncio.get_running_loop().add_signal_handler(stop, daemon.stop)
            await daemon.run()
    return 0
