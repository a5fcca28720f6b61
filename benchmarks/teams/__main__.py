"""Activates versions and further teams over one tenant's standing facts, and times live tasks beside a shadow."""

import argparse
import asyncio
import gc
import statistics
import tempfile
import time
import uuid
from pathlib import Path

import psutil

from benchmarks.standing.__main__ import remember_tickets
from veche_consumers.embedded import Runner
from veche_consumers.runtime import Runtime, open_runtime
from veche_consumers.settings import Settings
from veche_pipeline.core.retry import every
from veche_pipeline.teams.team import Team, load_team
from veche_pipeline.tools import link
from veche_schemas.v1.task_pb2 import Task

_ACTIVATIONS, _TEAMS = 6, 8
_ROUNDS, _TASKS_IN_A_ROUND = 5, 200


def version(number: int, name: str = "") -> Team:
    """The support team with a comment of its own, so that it decides alike and shares nothing."""
    files = load_team("support").files
    rules = files["support.swrl"] + f"\n# Version {number}\n".encode()
    return Team.from_files("support", {**files, "support.swrl": rules}).serving(name)


async def decide(runtime: Runtime, tenant: str, team: str = "") -> None:
    id_ = f"t{uuid.uuid4().hex}"
    facts = [link(id_, "a", "Outage"), link(id_, "raisedBy", "newcomer")]
    result = await Runner(runtime).answer(Task(id=id_, tenant=tenant, team=team, facts=facts))
    assert result.output["priority"] == "high", result.error


async def activations(runtime: Runtime) -> None:
    sizes = []
    for number in range(_ACTIVATIONS + 1):
        await runtime.teams.activate(version(number))
        await decide(runtime, "busy")
        await runtime.memory.maintenance.run(await runtime.teams.current(), audit=False)
        gc.collect()
        sizes.append(f"{psutil.Process().memory_info().rss / 1e6:,.0f} MB")
    print(f"The process after the first task, and after each of {_ACTIVATIONS} activations: {', '.join(sizes)}")


async def many_teams(runtime: Runtime) -> None:
    names = [f"team-{number}" for number in range(_TEAMS)]
    for name in names:
        await runtime.teams.activate(version(0, name))
        await decide(runtime, "modest", name)
    seconds: dict[int, list[float]] = {1: [], _TEAMS: []}
    for _ in range(_ROUNDS):
        for count, rounds in seconds.items():
            began = time.process_time()
            for turn in range(_TASKS_IN_A_ROUND):
                await decide(runtime, "modest", names[turn % count])
            rounds.append((time.process_time() - began) / _TASKS_IN_A_ROUND)
    for count, rounds in seconds.items():
        print(f"CPU for a task when {count} of {_TEAMS} teams take turns: {statistics.median(rounds) * 1000:.2f} ms")


async def beside_a_shadow(runtime: Runtime) -> None:
    """The process is kept busy with live tasks, so all the shadow's work comes at their cost."""
    await runtime.teams.store(candidate := version(-1))
    seconds: dict[bool, list[float]] = {False: [], True: []}
    compared = 0
    shadowing = asyncio.create_task(every(0.05, runtime.shadowing.run))
    for _ in range(_ROUNDS):
        for shadowed, rounds in seconds.items():
            if shadowed:
                await runtime.shadows.start(candidate, actor="benchmark")
            began = time.process_time()
            for _ in range(_TASKS_IN_A_ROUND):
                await decide(runtime, "empty")
            rounds.append((time.process_time() - began) / _TASKS_IN_A_ROUND)
        compared += (await runtime.shadows.summaries())["default"].same
        await runtime.shadows.discard("")
    shadowing.cancel()
    without, beside = (statistics.median(rounds) * 1000 for rounds in seconds.values())
    print(f"The process's CPU for each live task: {without:.2f} ms alone, and {beside:.2f} ms beside a shadow")
    print(f"The shadow compared {compared / _ROUNDS / _TASKS_IN_A_ROUND:.0%} of them meanwhile. The rest waited.")


async def measure(facts: int) -> None:
    with tempfile.TemporaryDirectory(prefix="veche-teams-") as folder:
        async with open_runtime(Settings(data=Path(folder)), team=version(0), deploy=True) as runtime:
            await beside_a_shadow(runtime)
            await remember_tickets(runtime, "busy", facts // 2)
            await activations(runtime)
            await remember_tickets(runtime, "modest", facts // 20)
            await many_teams(runtime)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.teams", description=__doc__)
    parser.add_argument("--facts", type=int, default=200_000)
    asyncio.run(measure(parser.parse_args().facts))


if __name__ == "__main__":
    main()
