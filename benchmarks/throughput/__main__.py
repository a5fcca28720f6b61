"""Veche on Kafka beside LangGraph with Postgres checkpoints and mem0, on the same work in one run.

A team task is recall from 1,000 memories, a planner, three specialists, a critic, synthesis and a durable writeback:
six calls to one scripted endpoint. Both sides use the same int8 embedder and the same PostgreSQL server.
"""

import argparse
import asyncio
import time
from collections import defaultdict
from functools import partial

import uvloop

from benchmarks.throughput.rig import Cost, Rig, open_rig, scripted
from benchmarks.throughput.sides import open_peer, open_veche
from benchmarks.throughput.work import CALLS_PER_TASK, Work

LIKE_THE_PEER = {"reranker": False, "reader": False, "nli": False}
LONE_TASKS = 60
SLOW_CALLS = 500

say = partial(print, flush=True)


async def peer(rig: Rig, work: Work, size: int) -> Cost:
    async with open_peer(rig, work) as side:
        await side.cost(work.questions(50))
        say(f"peer, lone task: median {1000 * await side.median_seconds(work.questions(LONE_TASKS)):.1f} ms")
        say("peer, team tasks:", cost := await side.cost(work.questions(size // 5)))
    return cost


async def team(rig: Rig, work: Work, size: int) -> Cost:
    async with open_veche(rig, work, **LIKE_THE_PEER) as side:
        await side.cost(work.team_tasks(size // 3))
        say("Veche, team tasks:", cost := await side.cost(work.team_tasks(size)))
        say(f"Veche, lone task: median {1000 * await side.median_seconds(work.team_tasks(LONE_TASKS)):.1f} ms")
    return cost


async def rules(rig: Rig, work: Work, size: int) -> Cost:
    async with open_veche(rig, work, team="support") as side:
        await side.cost(work.rule_tasks(size))
        say("Veche, rule tasks:", cost := await side.cost(work.rule_tasks(10 * size)))
        say(f"Veche, lone rule task: median {1000 * await side.median_seconds(work.rule_tasks(LONE_TASKS)):.1f} ms")
    return cost


async def defaults(rig: Rig, work: Work, size: int) -> None:
    async with open_veche(rig, work) as side:
        await side.cost(work.team_tasks(50))
        say("Veche with the reranker and NLI, team tasks:", await side.cost(work.team_tasks(size // 10)))


async def two_workers(rig: Rig, work: Work, size: int) -> None:
    async with open_veche(rig, work, workers=2, **LIKE_THE_PEER) as side:
        await side.cost(work.team_tasks(size // 3))
        say("Veche with two workers, team tasks:", await side.cost(work.team_tasks(size)))


async def slow_model(rig: Rig, work: Work, size: int) -> None:
    async with (
        scripted(delay_seconds=1) as model,
        open_veche(rig, work, model=model, model_concurrency=SLOW_CALLS, **LIKE_THE_PEER) as side,
    ):
        await side.cost(work.team_tasks(10))
        cost = await side.cost(work.team_tasks(2 * size))
        share, in_flight = (
            cost.tasks / cost.seconds / (SLOW_CALLS / CALLS_PER_TASK),
            (await model.stats())["most_in_flight"],
        )
        say(
            f"a one-second model: {in_flight} calls in flight, {share:.0%} of the ideal rate, {side.megabytes():.0f} MB"
        )


async def flood(rig: Rig, work: Work, size: int) -> None:
    """One tenant floods the shared topic while another, on topics of its own, sends one task at a time."""
    async with (
        open_veche(rig, work, tenant_topics="quiet", **LIKE_THE_PEER) as side,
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
    async with open_veche(rig, work, team="support", **LIKE_THE_PEER) as side:
        sizes = []
        for _ in range(10):
            await side.answer_all([*work.team_tasks(2000), *work.rule_tasks(8000)], at_once=1000)
            sizes.append(f"{side.megabytes():.0f}")
        say("the worker's MB after each 10,000 tasks:", ", ".join(sizes))


PARTS = {each.__name__: each for each in (peer, team, rules, defaults, two_workers, slow_model, flood, soak)}
# A shared machine's speed drifts from minute to minute, so the two sides take turns.
USUAL = ["rules", *("peer", "team") * 3, "defaults", "two_workers", "slow_model", "flood", "soak"]


async def main(parts: list[str], size: int) -> None:
    work, costs = Work(), defaultdict(list)
    async with open_rig() as rig:
        for name in parts:
            costs[name].append(await PARTS[name](rig, work, size))
    for name, title in (("rules", "rules ratio"), ("team", "throughput ratio")):
        if costs["peer"] and costs[name]:
            ours, theirs = Cost.total(costs[name]), Cost.total(costs["peer"])
            say(f"in all, {name}: {ours}\nin all, peer: {theirs}")
            say(f"{title}: {ours.per_cpu_second / theirs.per_cpu_second:.1f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.throughput", description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=USUAL)
    parser.add_argument("--size", type=int, default=3000, help="team tasks in the main measurement")
    options = parser.parse_args()
    uvloop.run(main(options.parts, options.size))
