"""Times every route and MCP tool of an embedded `veche serve`, with N tasks and N memories stored, and with 10N."""

import argparse
import asyncio
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path

import aiohttp
import psutil

from benchmarks.api.cases import Case, Json, cases, order, ticket
from tests.support.deployment import VECHE, veche
from tests.support.events import CLAIMS, STAFF, folder_with
from tests.support.server import EVERY_RIGHT

_GRANTS = (
    "--tenant=acme",
    f"--rights={','.join(EVERY_RIGHT)},limit",
    "--source=operator",
    "--facts",
    "--clearance=restricted",
)
_HEADERS = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}

# Milliseconds of the server's CPU, and of median latency.
Timings = dict[str, tuple[float, float]]


def _command(*words: str, records: Iterable[Json] = ()) -> str:
    done = veche(*words, input="".join(f"{json.dumps({'tenant': 'acme'} | each)}\n" for each in records))
    assert done.returncode == 0, done.stderr + done.stdout[-1000:]
    return done.stdout


async def _time(case: Case, client: aiohttp.ClientSession, server: psutil.Process) -> tuple[float, float]:
    """The first request is not timed, since it loads models and fills caches."""
    method, route = case.route.split()

    async def send(number: int) -> float:
        path, body = re.sub(r"{\w+}", case.name(number), route), case.body(number)
        data, started = json.dumps(body) if isinstance(body, dict) else body, time.perf_counter()
        async with client.request(method, path, params=case.query, data=data) as response:
            text = await response.text()
        latency = time.perf_counter() - started
        assert response.status in (200, 204), f"{case.route}: {text}"
        assert not re.search(r'"isError": ?true|"error": ?{', text) or route == "/openapi.json", f"{case.route}: {text}"
        if case.replies is not None:
            case.replies.append(text)
        return latency

    async def caller(first: int) -> list[float]:
        return [await send(number) for number in range(first, case.times + 1, case.at_once)]

    await send(0)
    before = sum(server.cpu_times()[:2])
    latencies = await asyncio.gather(*map(caller, range(1, case.at_once + 1)))
    cpu = (sum(server.cpu_times()[:2]) - before) / case.times
    return 1000 * cpu, 1000 * statistics.median(each for some in latencies for each in some)


async def measure(url: str, key: str, server: psutil.Process, size: int) -> Timings:
    print(f"N = {size:,}", file=sys.stderr)
    async with aiohttp.ClientSession(url, headers=_HEADERS | {"Authorization": f"Bearer {key}"}) as client:
        return {
            ", ".join(filter(None, (f"`{case.route}`", case.input))): await _time(case, client, server)
            for case in cases(size)
        }


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.api", description=__doc__)
    parser.add_argument("--size", type=int, default=500, help="the smaller N")
    size, timings = parser.parse_args().size, []
    for name in [name for name in os.environ if name.startswith("VECHE_") and name != "VECHE_CACHE"]:
        del os.environ[name]
    with tempfile.TemporaryDirectory(prefix="veche-api-") as folder:
        os.environ |= {"VECHE_DATA": folder, "VECHE_TEAM": "support"}
        with subprocess.Popen([*VECHE, "serve", "--port=0"], stdout=subprocess.PIPE, text=True) as server:
            try:
                assert server.stdout
                (url,) = re.findall(r"http://\S+", server.stdout.readline())
                key = _command("key", "create", "benchmark", *_GRANTS).strip()
                claims = folder_with(Path(folder, "claims"), claims=CLAIMS, staff=STAFF)
                _command("team", "activate", str(claims), "--name=claims")
                for numbers in (range(size), range(size, 10 * size)):
                    _command("memory", "add", "-", "--json", records=map(order, numbers))
                    _command("run", "-", "--json", records=map(ticket, numbers))
                    timings.append(asyncio.run(measure(url, key, psutil.Process(server.pid), numbers.stop)))
            finally:
                server.terminate()
    small, large = timings
    print(
        f"| Request | Server CPU, ms, N = {size:,} | {10 * size:,} | Median latency, ms, N = {size:,} | {10 * size:,} |"
    )
    print("|---|--:|--:|--:|--:|")
    for name in small:
        figures = (each for pair in zip(small[name], large[name], strict=True) for each in pair)
        print(f"| {name} | {' | '.join(f'{each:,.1f}' for each in figures)} |")


if __name__ == "__main__":
    main()
