"""Veche on Kafka beside LangGraph with Postgres checkpoints and mem0, on the same work in one run.

A team task is recall from 1,000 memories, a planner, three specialists, a critic, synthesis and a durable writeback:
six calls to one scripted endpoint. Both sides use the same int8 embedder and the same PostgreSQL server, and neither
embeds the episode. mem0 searches a matrix in memory. Veche runs with its default settings.
"""

import argparse
import asyncio
import time
from collections import defaultdict
from functools import partial
from statistics import median
from typing import NamedTuple

import uvloop

from benchmarks.throughput.rig import Cost, Rig, open_rig, scripted
from benchmarks.throughput.sides import open_peer, open_veche
from benchmarks.throughput.work import Work

LONE_TASKS = 60
SLOW_CALLS, SLOW_SECONDS = 5000, 10

say = partial(print, flush=True)


class Turn(NamedTuple):
    cost: Cost
    lone_seconds: float

    def __str__(self) -> str:
        return f"{self.cost}; a lone task {1000 * self.lone_seconds:.1f} ms"


async def peer(rig: Rig, work: Work, size: int) -> Turn:
    async with open_peer(rig, work) as side:
        await side.cost(work.questions(50))
        turn = Turn(await side.cost(work.questions(size // 3)), await side.median_seconds(work.questions(LONE_TASKS)))
    say("peer: ", turn)
    return turn


async def team(rig: Rig, work: Work, size: int) -> Turn:
    async with open_veche(rig, work) as side:
        await side.cost(work.team_tasks(size // 3))
        turn = Turn(await side.cost(work.team_tasks(size)), await side.median_seconds(work.team_tasks(LONE_TASKS)))
    say("Veche:", turn)
    return turn


async def two_workers(rig: Rig, work: Work, size: int) -> None:
    async with open_veche(rig, work, workers=2) as side:
        await side.cost(work.team_tasks(size // 3))
        say("Veche with two workers, team tasks:", await side.cost(work.team_tasks(size)))


async def slow_model(rig: Rig, work: Work, size: int) -> None:
    limits = dict.fromkeys(("model_concurrency", "in_flight", "open_tasks"), SLOW_CALLS)
    async with scripted(delay_seconds=SLOW_SECONDS) as model, open_veche(rig, work, model=model, **limits) as side:
        cost = await side.cost(work.team_tasks(size), at_once=size)
        in_flight = (await model.stats())["most_in_flight"]
        say(f"a model that takes {SLOW_SECONDS} s: {in_flight:,} calls in flight, {side.megabytes():.0f} MB;", cost)


async def flood(rig: Rig, work: Work, size: int) -> None:
    """One tenant floods the shared topic while another, on topics of its own, sends one task at a time."""
    async with (
        open_veche(rig, work, tenant_topics="quiet") as side,
        side.deployment.client(tenant="quiet") as quiet,
    ):
        flooding, waits = asyncio.create_task(side.answer_all(work.team_tasks(2 * size), at_once=2 * size)), []
        while not flooding.done():
            await asyncio.sleep(0.5)
            (task,), started = work.team_tasks(1), time.perf_counter()
            task.documents.add(text=work.notes[0])
            await quiet.submit(task)
            waits.append(time.perf_counter() - started)
        await flooding
        say(f"beside a flood of {2 * size:,} tasks, another tenant's longest wait: {max(waits):.1f} s")


async def soak(rig: Rig, work: Work, size: int) -> None:
    """One task in five is a team's."""
    async with open_veche(rig, work, team="support") as side:
        sizes = []
        for _ in range(10):
            await side.answer_all([*work.team_tasks(2000), *work.rule_tasks(8000)], at_once=1000)
            sizes.append(f"{side.megabytes():.0f}")
        say("the worker's MB after each 10,000 tasks:", ", ".join(sizes))


PARTS = {each.__name__: each for each in (peer, team, two_workers, slow_model, flood, soak)}
# A shared machine's speed drifts from minute to minute, so the two sides take turns.
USUAL = [*("peer", "team") * 3, "two_workers", "slow_model", "flood", "soak"]


async def main(parts: list[str], size: int) -> None:
    work, turns = Work(), defaultdict(list)
    async with open_rig() as rig:
        for name in parts:
            turns[name].append(await PARTS[name](rig, work, size))
    if turns["team"] and turns["peer"]:
        ours, theirs = (
            Turn(Cost.total([turn.cost for turn in side]), median(turn.lone_seconds for turn in side))
            for side in (turns["team"], turns["peer"])
        )
        say(f"in all, Veche: {ours}\nin all, peer:  {theirs}")
        say(f"team like-for-like ratio: {ours.cost.per_cpu_second / theirs.cost.per_cpu_second:.2f}")
        say(f"lone task like-for-like ratio: {theirs.lone_seconds / ours.lone_seconds:.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.throughput", description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=USUAL)
    parser.add_argument("--size", type=int, default=3000, help="team tasks in the main measurement")
    options = parser.parse_args()
    uvloop.run(main(options.parts, options.size))
