"""A tenant that sends five rules tasks a second on the shared topic, and times them as a service would.

It has a process of its own, so that the harness's work does not count as Veche's.
"""

import asyncio
import itertools
import json
import logging
import statistics
import sys
import time
from contextlib import suppress
from typing import NamedTuple

from tests.faults.traffic import rules_task
from tests.faults.workload import QUIET
from veche_schemas.client import Client
from veche_schemas.json_form import from_dict
from veche_schemas.v1.task_pb2 import Task

ORDINARY = "ordinary traffic"
SLOW = "quiet tasks that took over ten times the usual time"

_PAUSE_SECONDS = 0.2
_PATIENCE_SECONDS = 240


class Timing(NamedTuple):
    id: str
    sent_at: float
    ended_at: float
    answered: bool


class Period(NamedTuple):
    """From one fault's start, or the end of its outage, to the next such moment."""

    name: str
    began_at: float
    is_outage: bool


async def start_quiet_tenant(deployment):
    pipes = {"stdin": asyncio.subprocess.PIPE, "stdout": asyncio.subprocess.PIPE}
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-m", __name__, env=deployment.environment(), **pipes
    )
    await process.stdout.readline()
    return process


async def stop_quiet_tenant(process):
    printed, _ = await process.communicate(b"\n")
    return [Timing(*each) for each in json.loads(printed)]


def check_timings(timings, periods):
    """Returns what was seen, and the faults. A task that an outage overtakes counts until that outage begins.

    The usual time is the median between the faults, so that a long flood cannot raise it.
    """
    milliseconds = {}
    for each in timings:
        period = max((one for one in periods if one.began_at <= each.sent_at), key=lambda one: one.began_at)
        outages = (one.began_at for one in periods if one.is_outage and one.began_at > each.sent_at)
        if not period.is_outage:
            milliseconds.setdefault(period.name, []).append(1000 * (min([each.ended_at, *outages]) - each.sent_at))
    counted = [*itertools.chain(*milliseconds.values())]
    usual = statistics.median(milliseconds[ORDINARY])
    seen = {"quiet tasks outside the outages": len(counted), "their usual time, ms": round(usual)}
    for name, each in milliseconds.items():
        seen[f"median and slowest, {name}, ms"] = f"{statistics.median(each):.0f}, {max(each):.0f}"
    return seen, {
        "results that the quiet tenant's client missed": sum(not each.answered for each in timings),
        SLOW: sum(each > 10 * usual for each in counted),
    }


async def _timed(client, n):
    task = from_dict({"tenant": QUIET, "id": f"q{n}"} | rules_task(QUIET, n), Task)
    sent_at, result = time.time(), None
    with suppress(TimeoutError):
        result = await client.submit(task, seconds=_PATIENCE_SECONDS)
    return Timing(task.id, sent_at, time.time(), result is not None)


async def _send_until_told():
    async with Client() as client:
        print("connected", flush=True)
        told, sent = asyncio.create_task(asyncio.to_thread(sys.stdin.readline)), []
        while not told.done():
            sent.append(asyncio.create_task(_timed(client, len(sent))))
            await asyncio.sleep(_PAUSE_SECONDS)
        print(json.dumps(await asyncio.gather(*sent)))


if __name__ == "__main__":
    logging.disable()
    asyncio.run(_send_until_told())
