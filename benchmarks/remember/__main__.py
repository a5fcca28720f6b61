"""Times a claim from intake to its stored result, with and without `remember`, and with and without contention."""

import argparse
import asyncio
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from tests.support.claims import OUTPUT, REMEMBER, claim, claims_team, verdict
from veche_consumers.embedded import Runner
from veche_consumers.runtime import Runtime, open_runtime
from veche_consumers.settings import Settings
from veche_schemas.v1.task_pb2 import Task

_AT_ONCE, _ROUND = 64, 512


class Case(NamedTuple):
    name: str
    config: str
    make: Callable[[int], Task]


def _with_user(n: int) -> Task:
    return claim(f"c{n}", f"I-{n}", user=f"u{n % 200}")


CASES = (
    Case("No `remember` rules", OUTPUT, lambda n: claim(f"c{n}", f"I-{n}")),
    Case("An invoice for each claim", OUTPUT + REMEMBER, lambda n: claim(f"c{n}", f"I-{n}")),
    Case("The same, from 200 users", OUTPUT + REMEMBER, _with_user),
    Case("Ten claims at once for each invoice", OUTPUT + REMEMBER, lambda n: claim(f"c{n}", f"I-{n // 10}")),
    Case("One invoice for all claims", OUTPUT + REMEMBER, lambda n: claim(f"c{n}", "I-1")),
)


async def one_round(runtime: Runtime, tasks: list[Task]) -> tuple[float, float, int]:
    """Seconds a task, of this process's CPU and by the clock, and how many were paid."""
    waiting, runner = iter(tasks), Runner(runtime)

    async def work() -> int:
        return sum([verdict(await runner.answer(task)) == "pay" for task in waiting])

    spent, started = time.process_time(), time.perf_counter()
    paid = sum(await asyncio.gather(*(work() for _ in range(_AT_ONCE))))
    return (time.process_time() - spent) / len(tasks), (time.perf_counter() - started) / len(tasks), paid


async def measure(case: Case, rounds: int, folder: Path) -> None:
    async with open_runtime(Settings(data=folder), team=claims_team(case.config)) as runtime:
        timed = []
        for first in range(0, rounds * _ROUND, _ROUND):
            tasks = [case.make(n) for n in range(first, first + _ROUND)]
            for task in tasks:
                task.tenant = f"tenant-{CASES.index(case)}"
            timed.append(await one_round(runtime, tasks))
    cpu, clock, paid = zip(*timed, strict=True)
    figures = (
        f"{statistics.median(cpu) * 1000:.2f} ms",
        f"{cpu[-1] * 1000:.2f} ms",
        f"{statistics.median(clock) * 1000:.2f} ms",
    )
    print(f"| {case.name} | {sum(paid):,} | {' | '.join(figures)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.remember", description=__doc__)
    parser.add_argument("--rounds", type=int, default=10, help=f"each has {_ROUND} claims, {_AT_ONCE} at a time")
    rounds = parser.parse_args().rounds
    print("| Claims | Paid | CPU for a task | In the last round | By the clock |\n|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory(prefix="veche-remember-") as folder:
        for case in CASES:
            asyncio.run(measure(case, rounds, Path(folder)))


if __name__ == "__main__":
    main()
