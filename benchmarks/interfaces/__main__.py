"""Times the reader, stored documents, aggregates and `remember` through one worker with the default settings."""

import argparse
import asyncio
import json
import re
import time
import uuid
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import partial

import aiohttp
import uvloop

from benchmarks.documents import handbook
from benchmarks.documents.writers import save
from benchmarks.interfaces.cases import CLAIMS_TEAM, STORED_PAGES, Case, Json, cases, tenant_with
from benchmarks.throughput.rig import open_rig
from benchmarks.throughput.sides import DEFAULTS
from tests.support.claims import claims_team
from tests.support.deployment import VECHE, Deployment
from tests.support.postgres import create_database
from veche_schemas.client import Client
from veche_schemas.json_form import from_dict, to_dict
from veche_schemas.v1.task_pb2 import Task

_AT_ONCE = 32

Way = Callable[[list[Json]], Awaitable[list[Json]]]


async def _command(deployment: Deployment, *words: object) -> str:
    done = await deployment.command(*words)
    assert done.returncode == 0, done.stderr + done.stdout[-1000:]
    return done.stdout


async def _several_at_once(send: Callable[[Json], Awaitable[Json]], tasks: list[Json]) -> list[Json]:
    room = asyncio.Semaphore(_AT_ONCE)

    async def in_turn(task: Json) -> Json:
        async with room:
            return await send(task)

    return await asyncio.gather(*map(in_turn, tasks))


async def _by_client(client: Client, task: Json) -> Json:
    return to_dict(await client.submit(from_dict(task, Task)))


async def _by_http(session: aiohttp.ClientSession, keys: dict[str, str], task: Json) -> Json:
    headers = {"Authorization": f"Bearer {keys[task['tenant']]}"}
    async with session.post("/v1/tasks?wait=300", json=task, headers=headers, raise_for_status=True) as response:
        return await response.json()


async def _by_command(deployment: Deployment, tasks: list[Json]) -> list[Json]:
    (file := deployment.folder / "tasks.jsonl").write_text("\n".join(map(json.dumps, tasks)))
    return [*map(json.loads, (await _command(deployment, "submit", file, "--json")).splitlines())]


@asynccontextmanager
async def _serving(deployment: Deployment) -> AsyncIterator[aiohttp.ClientSession]:
    server = await asyncio.create_subprocess_exec(
        *VECHE, "serve", "--port=0", env=deployment.environment(), stdout=asyncio.subprocess.PIPE
    )
    try:
        (url,) = re.findall(r"http://\S+", (await server.stdout.readline()).decode())
        async with aiohttp.ClientSession(url) as session:
            yield session
    finally:
        server.terminate()
        await server.wait()


async def _prepare(deployment: Deployment) -> dict[str, str]:
    """Activates the claims team and stores the handbooks. Returns each tenant's key."""
    (team := deployment.folder / CLAIMS_TEAM).mkdir()
    for name, content in claims_team().files.items():
        (team / name).write_bytes(content)
    await _command(deployment, "team", "activate", team, "--name", CLAIMS_TEAM)
    for pages in STORED_PAGES:
        file = save(handbook.blocks(pages), deployment.folder / "handbook.pdf")
        await _command(deployment, "memory", "add", file, "--tenant", tenant_with(pages))
    return {
        tenant: (await _command(deployment, "key", "create", tenant, "--tenant", tenant, "--facts")).strip()
        for tenant in ("acme", *map(tenant_with, STORED_PAGES))
    }


async def _milliseconds(case: Case, way: Way) -> float:
    mark = f"r{uuid.uuid4().hex[:8]}"
    tasks = [case.task(mark, n) | {"id": f"{mark}-{n}", "tenant": case.tenant} for n in range(case.count)]
    started = time.perf_counter()
    results = await way(tasks)
    seconds = time.perf_counter() - started
    assert len(results) == case.count, case.name
    assert case.is_right(results), f"{case.name}: {results[0]}"
    return 1000 * seconds / case.count


async def main() -> None:
    async with open_rig() as rig:
        deployment = Deployment(rig.broker.address, await create_database(rig.postgres), rig.folder)
        await deployment.set_up(**DEFAULTS)
        try:
            await deployment.spawn().ready()
            keys = await _prepare(deployment)
            async with deployment.client() as client, _serving(deployment) as session:
                ways = [
                    partial(_several_at_once, partial(_by_client, client)),
                    partial(_several_at_once, partial(_by_http, session, keys)),
                    partial(_by_command, deployment),
                ]
                print("| Milliseconds a task | Tasks | Python client | HTTP | `veche submit` |\n|---|--:|--:|--:|--:|")
                for case in cases(rig.folder):
                    await _milliseconds(case, ways[0])  # It loads the models and the index.
                    times = [f"{await _milliseconds(case, way):,.1f}" for way in ways]
                    print(f"| {case.name} | {case.count:,} | {' | '.join(times)} |", flush=True)
        finally:
            deployment.kill_processes()


if __name__ == "__main__":
    argparse.ArgumentParser(prog="python -m benchmarks.interfaces", description=__doc__).parse_args()
    uvloop.run(main())
