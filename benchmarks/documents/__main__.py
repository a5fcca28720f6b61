"""Loads the handbook in each format into an empty store, and asks it twenty questions."""

import argparse
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

import psutil

from benchmarks.documents import handbook
from benchmarks.documents.writers import WRITERS, save
from tests.support.deployment import VECHE


def load(file: Path, environment: dict[str, str]) -> tuple[int, float, float, float]:
    """Passages, seconds, CPU seconds and the most megabytes, of the command with its reader and its PostgreSQL."""
    with tempfile.TemporaryFile() as receipts:
        started, peak, before = time.perf_counter(), 0, os.times()
        command = psutil.Popen(
            [*VECHE, "memory", "add", file, "--tenant", "acme", "--json"], env=environment, stdout=receipts
        )
        while command.poll() is None:
            peak = max(peak, _bytes_held(command))
            time.sleep(0.1)
        seconds, after = time.perf_counter() - started, os.times()
        assert command.returncode == 0
        receipts.seek(0)
        spent = after.children_user + after.children_system - before.children_user - before.children_system
        return len(receipts.readlines()), seconds, spent, peak / 1e6


def _bytes_held(command: psutil.Process) -> int:
    try:
        return sum(process.memory_full_info().pss for process in [command, *command.children(recursive=True)])
    except (psutil.NoSuchProcess, psutil.AccessDenied):
        return 0  # One ended between the listing and the look. The next sample counts.


def ask(questions: list[handbook.Question], environment: dict[str, str]) -> list[dict]:
    tasks = "\n".join(json.dumps({"tenant": "acme", "question": question.text}) for question in questions)
    done = subprocess.run(
        [*VECHE, "run", "-", "--json"], input=tasks, env=environment, capture_output=True, text=True, check=True
    )
    return [json.loads(line) for line in done.stdout.splitlines()]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.documents", description=__doc__)
    parser.add_argument("--pages", type=int, nargs="+", default=[300, 3000])
    parser.add_argument("--formats", nargs="+", choices=WRITERS, default=[*WRITERS])
    arguments = parser.parse_args()
    inherited = {
        name: value for name, value in os.environ.items() if not name.startswith("VECHE_") or name == "VECHE_CACHE"
    }
    print("| Pages | Format | File, MB | Passages | Seconds | CPU seconds | Peak MB | Right | Same as the first |")
    print("|--:|---|--:|--:|--:|--:|--:|--:|--:|")
    for pages in arguments.pages:
        questions, first = handbook.questions(pages), []
        for suffix in arguments.formats:
            with tempfile.TemporaryDirectory(prefix="veche-documents-") as folder:
                file = save(handbook.blocks(pages), Path(folder, f"handbook{suffix}"))
                environment = inherited | {"VECHE_DATA": f"{folder}/data"}
                passages, seconds, spent, megabytes = load(file, environment)
                results = ask(questions, environment)
                right = sum(map(handbook.is_right, questions, results))
                answers = [(result["short_answer"], result["answer"]) for result in results]
                first = first or answers
                same = sum(answer == other for answer, other in zip(answers, first, strict=True))
                size = file.stat().st_size / 1e6
                print(
                    f"| {pages:,} | {suffix} | {size:.1f} | {passages:,} | {seconds:.1f} | {spent:.1f} "
                    f"| {megabytes:,.0f} | {right} | {same} |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
