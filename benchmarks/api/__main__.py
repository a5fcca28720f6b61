"""Times requests to an embedded `veche serve`: python -m benchmarks.api [--size N]"""

import argparse
import asyncio
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from typing import Any

import aiohttp
import psutil

Request = tuple[str, str, dict[str, Any] | None]

_VECHE = sys.executable, "-m", "veche_consumers"
_GRANTS = "--tenant=acme", "--rights=ask,remember,review", "--source=operator", "--facts"
_USERS, _AT_ONCE, _BATCH = 1000, 16, 1000


def ticket(number: int) -> dict[str, Any]:
    facts = [
        {"subject": f"t{number}", "predicate": "a", "object": "Outage"},
        {"subject": f"t{number}", "predicate": "raisedBy", "object": "c7"},
    ]
    return {"user": f"u{number % _USERS}", "facts": facts, "ask": [f"priority(t{number}, ?p)"]}


def order(number: int) -> dict[str, str]:
    text = f"Order {number} was delivered on day {number % 365}."
    return {"user": f"u{number % _USERS}", "kind": "episode", "source": "operator", "text": text}


def cases() -> dict[str, list[Request]]:
    documents = [{"text": f"Depot {n} opens at {n % 12 + 1}. " * 40} for n in range(10_000)]
    return {
        "`GET /v1/me`": [("GET", "/v1/me", None)] * 500,
        "`POST /v1/check`": [("POST", "/v1/check", ticket(n)) for n in range(500)],
        "`POST /v1/tasks`, rules route": [("POST", "/v1/tasks", ticket(n)) for n in range(500)],
        "50 tasks": [("GET", "/v1/tasks", None)] * 20,
        "One user's tasks": [("GET", f"/v1/tasks?user=u{n}", None) for n in range(1, 21)],
        "50 memories": [("GET", "/v1/memories", None)] * 20,
        "One user's memories": [("GET", f"/v1/memories?user=u{n}", None) for n in range(20)],
        "The empty queue of escalations": [("GET", "/v1/escalations", None)] * 20,
        "A rules task with 10,000 documents, 10 MB": [("POST", "/v1/tasks", ticket(0) | {"documents": documents})] * 3,
    }


async def measure(url: str, key: str, server: psutil.Process, size: int) -> None:
    async with aiohttp.ClientSession(url, headers={"Authorization": f"Bearer {key}"}, raise_for_status=True) as client:

        async def send(request: Request) -> float:
            started = time.perf_counter()
            async with client.request(*request[:2], json=request[2]) as response:
                await response.read()
            return time.perf_counter() - started

        for start in range(0, size, _BATCH):
            memories = [order(n) for n in range(start, min(size, start + _BATCH))]
            await send(("POST", "/v1/memory-commands", {"add": {"memories": memories}}))
        for start in range(0, size, _AT_ONCE):
            await asyncio.gather(*(send(("POST", "/v1/tasks", ticket(n))) for n in range(start, start + _AT_ONCE)))

        print("| Request | Server CPU, ms | Median latency, ms |\n|---|--:|--:|")
        for name, requests in cases().items():
            before = sum(server.cpu_times()[:2])
            latency = statistics.median([await send(request) for request in requests])
            cpu = (sum(server.cpu_times()[:2]) - before) / len(requests)
            print(f"| {name} | {1000 * cpu:,.1f} | {1000 * latency:,.1f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--size", type=int, default=20_000, help="how many tasks, and how many memories, to store first"
    )
    size = parser.parse_args().size
    with tempfile.TemporaryDirectory() as folder:
        environment = {name: value for name, value in os.environ.items() if not name.startswith("VECHE_")}
        environment |= {"VECHE_DATA": folder, "VECHE_TEAM": "support", "VECHE_API_REQUESTS_PER_MINUTE": "1000000"}
        with subprocess.Popen(
            [*_VECHE, "serve", "--port=0"], env=environment, stdout=subprocess.PIPE, text=True
        ) as server:
            try:
                assert server.stdout
                (url,) = re.findall(r"http://\S+", server.stdout.readline())
                create = [*_VECHE, "key", "create", "benchmark", *_GRANTS]
                key = subprocess.run(create, env=environment, capture_output=True, text=True, check=True).stdout.strip()
                asyncio.run(measure(url, key, psutil.Process(server.pid), size))
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
