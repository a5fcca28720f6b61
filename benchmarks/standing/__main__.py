"""Times a rules task of the support team, from intake to its stored result, with and without unrelated tickets."""

import argparse
import asyncio
import statistics
import sys
import tempfile
import time
from pathlib import Path

from veche_consumers.embedded import Runner
from veche_consumers.runtime import Runtime, open_runtime
from veche_consumers.settings import Settings
from veche_pipeline.tools import link
from veche_schemas.v1.memory_pb2 import KIND_FACT, MEMORY_STATUS_ACTIVE, SOURCE_OPERATOR, Memory
from veche_schemas.v1.task_pb2 import Task

MOST_TIMES_DEARER = 2
_TICKETS_IN_A_MEMORY = 500
_ROUNDS, _TASKS_IN_A_ROUND = 15, 100


async def remember_tickets(runtime: Runtime, tenant: str, count: int) -> None:
    """Each is an outage with a customer of its own, so each has a priority that the rules have derived."""
    memories = []
    for first in range(0, count, _TICKETS_IN_A_MEMORY):
        memory = Memory(id=f"from-{first}", tenant=tenant, kind=KIND_FACT, source=SOURCE_OPERATOR)
        memory.text = f"The open tickets from number {first} on."
        for n in range(first, min(count, first + _TICKETS_IN_A_MEMORY)):
            memory.facts.extend([link(f"old-{n}", "a", "Outage"), link(f"old-{n}", "raisedBy", f"customer-{n}")])
        memories.append(memory)
    team = await runtime.teams.current()
    receipts = await runtime.memory.writer.add(memories, team=team, sent_at=runtime.clock())
    assert all(receipt.status == MEMORY_STATUS_ACTIVE for receipt in receipts)


async def seconds_a_task(runtime: Runtime, tenant: str, ids: list[str]) -> tuple[float, float]:
    """Of this process's CPU, and by the clock, which includes PostgreSQL. The tasks run one at a time."""
    spent, started = time.process_time(), time.perf_counter()
    for id_ in ids:
        facts = [link(id_, "a", "Outage"), link(id_, "raisedBy", "newcomer")]
        result = await Runner(runtime).answer(Task(id=id_, tenant=tenant, facts=facts, ask=[f"Urgent({id_})"]))
        assert result.output["priority"] == "high", result.error
    return (time.process_time() - spent) / len(ids), (time.perf_counter() - started) / len(ids)


async def measure(tickets: int) -> float:
    """Prints the table and returns the ratio of CPU times. The two tenants take turns, so noise falls on both."""
    sizes = {"empty": 0, "busy": tickets}
    rounds: dict[str, list[tuple[float, float]]] = {tenant: [] for tenant in sizes}
    with tempfile.TemporaryDirectory(prefix="veche-standing-") as folder:
        async with open_runtime(Settings(data=Path(folder), team="support")) as runtime:
            await remember_tickets(runtime, "busy", tickets)
            first = {tenant: (await seconds_a_task(runtime, tenant, ["first"]))[0] for tenant in sizes}
            for turn in range(_ROUNDS):
                for tenant in sizes:
                    ids = [f"new-{turn}-{n}" for n in range(_TASKS_IN_A_ROUND)]
                    rounds[tenant].append(await seconds_a_task(runtime, tenant, ids))
    print("| Standing tickets | CPU for a task | By the clock | CPU for the first task |\n|--:|--:|--:|--:|")
    medians = {tenant: [*map(statistics.median, zip(*timed, strict=True))] for tenant, timed in rounds.items()}
    for tenant, (cpu, clock) in medians.items():
        print(f"| {sizes[tenant]:,} | {cpu * 1000:.2f} ms | {clock * 1000:.2f} ms | {first[tenant]:.2f} s |")
    return medians["busy"][0] / medians["empty"][0]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.standing", description=__doc__)
    parser.add_argument("--tickets", type=int, default=100_000)
    ratio = asyncio.run(measure(parser.parse_args().tickets))
    print(f"\nWith the tickets a task costs {ratio:.2f} times as much. The most allowed is {MOST_TIMES_DEARER}.")
    sys.exit(ratio > MOST_TIMES_DEARER)


if __name__ == "__main__":
    main()
