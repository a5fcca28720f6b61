"""Times each command, start-up and the embedded stores included, at one size and at ten times that."""

import argparse
import asyncio
import os
import resource
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.commands.cases import ON_KAFKA, Case, embedded, write_inputs
from tests.support.deployment import VECHE, Deployment
from tests.support.samples import ticket
from tools.kafka.broker import Broker
from veche_schemas.v1.dead_letter_pb2 import DeadLetter

# Seconds by the clock, and of CPU.
Timings = dict[str, tuple[float, float]]


def _cpu_seconds() -> float:
    """Of the children that have ended. A command waits for the embedded PostgreSQL, so that counts too."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _time(case: Case, folder: Path, environment: dict[str, str]) -> Timings:
    name = ", ".join(filter(None, (f"`{case.command}`", case.input)))
    print(name, file=sys.stderr)
    line = f"{shlex.join(VECHE)} {case.command} {case.arguments}"
    started, spent = time.perf_counter(), _cpu_seconds()
    done = subprocess.run(line, shell=True, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, f"{name}: {done.stderr[-1000:]}{done.stdout[-1000:]}"
    return {name: (time.perf_counter() - started, _cpu_seconds() - spent)}


async def measure(size: int, kafka: str) -> Timings:
    timings: Timings = {}
    with tempfile.TemporaryDirectory(prefix="veche-commands-") as scratch:
        folder = Path(scratch)
        write_inputs(folder, size)
        for case in embedded(size):
            timings |= _time(case, folder, os.environ | {"VECHE_DATA": str(folder / "data")})
        deployment = await Deployment(kafka, "", folder).set_up(team="support")
        try:
            worker = await deployment.spawn().ready()
            buried = (ticket(f"buried-{n}").SerializeToString() for n in range(size))
            topics = deployment.topics
            await deployment.produce(topics.dead, *(DeadLetter(topic=topics.tasks, value=each) for each in buried))
            for case in ON_KAFKA:
                timings |= _time(case, folder, deployment.environment())
            await worker.end()
        finally:
            deployment.kill_processes()
    return timings


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.commands", description=__doc__)
    parser.add_argument("--size", type=int, default=20, help="the smaller N")
    size = parser.parse_args().size
    for name in [name for name in os.environ if name.startswith("VECHE_") and name != "VECHE_CACHE"]:
        del os.environ[name]
    with tempfile.TemporaryDirectory(prefix="veche-commands-") as scratch, Broker(Path(scratch, "kafka")) as broker:
        # An installed program does not compile its source at each start.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        for command in ("demo", "dynamics --help", "submit --help", "memory add --help"):
            subprocess.run([*VECHE, *command.split()], check=True, stdout=subprocess.DEVNULL)
        small, large = (asyncio.run(measure(each, broker.address)) for each in (size, 10 * size))
    print(f"| Command and input | Seconds, N = {size} | N = {10 * size} | CPU-seconds, N = {size} | N = {10 * size} |")
    print("|---|--:|--:|--:|--:|")
    for name in small:
        figures = (each for pair in zip(small[name], large[name], strict=True) for each in pair)
        print(f"| {name} | {' | '.join(f'{each:.2f}' for each in figures)} |")


if __name__ == "__main__":
    main()
