"""Times each command, start-up included, on an embedded store with default settings, at one size and ten times that."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

from benchmarks.throughput.work import Work
from tests.support.samples import two_hop
from veche_pipeline.teams.team import BUNDLED
from veche_schemas.json_form import to_dict


def commands(folder: Path, size: int) -> Iterator[tuple[str, list[object]]]:
    """Each with the input that grows. They run in order, and later ones read what earlier ones stored."""

    def file(name: str, lines: Iterable[object]) -> Path:
        (folder / name).write_text(
            "".join(f"{line if isinstance(line, str) else json.dumps(line)}\n" for line in lines)
        )
        return folder / name

    work, tenant, support = Work(), ["--tenant", "plant"], ["--team", "support"]
    notes = [f"{work.notes[n % len(work.notes)][:-1]} of {2000 + n // len(work.notes)}." for n in range(10 * size)]
    memories = ({"tenant": "plant", "user": "ana", "kind": "fact", "source": "user", "text": text} for text in notes)
    questions = file("questions", map(to_dict, work.team_tasks(size)))
    hops = [two_hop(n, tenant="plant") for n in range(size)]
    tasks = file("hops", (to_dict(task) for task, _ in hops))
    file("labels.jsonl", ({"id": task.id, "includes": [town]} for task, town in hops))
    ontology = [BUNDLED / "support" / name for name in ("support.ttl", "support.swrl")]
    claims = ({"claim": f"Someone replaced {note[4:].split(' was ')[0]}.", "evidence": note} for note in notes[:size])

    yield "--help", ["--help"]
    yield "setup", ["setup"]
    yield "init", ["init", folder / "team", "--from", "support"]
    yield "team check", ["team", "check", folder / "team"]
    yield "memory add: 10N", ["memory", "add", file("memories", memories)]
    yield "memory select: N of 10N", ["memory", "select", questions]
    yield "memory list: 10N", ["memory", "list", *tenant]
    yield "run: N questions to memory", ["run", questions]
    yield "run: N two-hop questions", ["run", tasks]
    yield "run: 10N rule tasks", ["run", file("tickets", map(to_dict, work.rule_tasks(10 * size))), *support]
    yield "explain", ["explain", "t0", *tenant]
    yield "replay", ["replay", "t0", *tenant]
    yield "feedback", ["feedback", "t0", "right", *tenant]
    yield "whatif: N", ["whatif", "research", *(task.id for task, _ in hops), *tenant]
    yield "eval: N", ["eval", tasks, "--team", "research", "--min", "0.9"]
    yield "reason: 10N asks", ["reason", *ontology, "--ask", file("asks", (f"Urgent(t{n})" for n in range(10 * size)))]
    yield "verify: N", ["verify", file("claims", claims)]
    yield "memory export: 10N", ["memory", "export", *tenant]
    yield "memory forget: 10N", ["memory", "forget", *tenant, "--user", "ana", "--yes"]


def seconds_of_each(size: int) -> dict[str, float]:
    timings = {}
    with tempfile.TemporaryDirectory(prefix="veche-commands-") as scratch:
        embedded = {name: value for name, value in os.environ.items() if not name.startswith("VECHE_")}
        for name, words in commands(Path(scratch), size):
            started = time.perf_counter()
            done = subprocess.run(
                [sys.executable, "-m", "veche_consumers", *map(str, words)],
                env=embedded | {"VECHE_DATA": f"{scratch}/data"},
                capture_output=True,
                text=True,
            )
            timings[name] = time.perf_counter() - started
            assert done.returncode == 0, f"{name}: {done.stderr[-1000:]}{done.stdout[-1000:]}"
    return timings


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.commands", description=__doc__)
    parser.add_argument("--size", type=int, default=30, help="the smaller N")
    size = parser.parse_args().size
    small, large = seconds_of_each(size), seconds_of_each(10 * size)
    print(f"{'seconds':<30}{f'N = {size}':>10}{f'N = {10 * size}':>10}")
    for name in small:
        print(f"{name:<30}{small[name]:>10.2f}{large[name]:>10.2f}")
