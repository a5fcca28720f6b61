"""Run `python -m benchmarks.reasoner`. Each contender and size gets a process of its own."""

import argparse
import multiprocessing
import os
import resource
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from typing import NamedTuple

from benchmarks.reasoner import university
from benchmarks.reasoner.contenders import CONTENDERS

_TASKS = {"veche": 5000, "reasonable": 3, "hermit": 1}
_RUNS = [(name, 100_000) for name in CONTENDERS] + [("veche", 1_000_000), ("clingo-grounder", 1_000_000)]


class Figures(NamedTuple):
    closing_seconds: float
    task_seconds: float
    peak_megabytes: float
    students: int


def cpu_seconds() -> float:
    """With those of finished children, since HermiT runs in one."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def measure(name: str, size: int) -> Figures:
    contender = CONTENDERS[name](university.standing(size))
    start = cpu_seconds()
    contender.close()
    closing = cpu_seconds() - start
    peak = max(resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)) / 1024
    students = contender.students()
    clock = cpu_seconds if name == "hermit" else time.process_time
    seconds = []
    for n in range(_TASKS.get(name, 100)):
        answer = contender.task(*university.task(n, size))
        start = clock()
        correct = answer()
        seconds.append(clock() - start)
        if not correct:
            raise RuntimeError(f"{name} gave a wrong answer to task {n}")
    return Figures(closing, statistics.median(seconds), peak, students)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="*", metavar="NAME:FACTS", help="such as veche:100000; by default, all")
    runs = [(name, int(size)) for name, _, size in (run.partition(":") for run in parser.parse_args().runs)]
    print(f"CPU time on {os.cpu_count()} cores. A task is the median; peak memory includes the generated input.\n")
    print("| Reasoner | Standing facts | Closing | Peak memory | One 10-fact task |\n|---|--:|--:|--:|--:|")
    students: dict[int, int] = {}
    for name, size in runs or _RUNS:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            figures = pool.submit(measure, name, size).result()
        if students.setdefault(size, figures.students) != figures.students:
            raise RuntimeError(f"{name} derived {figures.students} students, but another derived {students[size]}")
        closing, task = f"{figures.closing_seconds:.2f} s", f"{figures.task_seconds * 1000:,.3f} ms"
        print(f"| {name} | {size:,} | {closing} | {figures.peak_megabytes:,.0f} MB | {task} |", flush=True)


if __name__ == "__main__":
    from benchmarks.reasoner.__main__ import main as importable_main  # A spawned process must find `measure`.

    importable_main()
