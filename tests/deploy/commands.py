"""The `veche` command, run as an operator runs it."""

import json
import subprocess
from contextlib import contextmanager

from tests.deploy.servers import healthy, running
from tools.ports import free_port


def veche(environment, *words, status=0):
    done = subprocess.run(["veche", *words], env=environment, capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


def records(environment, *words, status=0):
    return [json.loads(line) for line in veche(environment, *words, "--json", status=status).splitlines()]


def submit(environment, folder, tasks, status=0):
    (folder / "tasks.jsonl").write_text("".join(json.dumps(task) + "\n" for task in tasks))
    return records(environment, "submit", folder / "tasks.jsonl", status=status)


@contextmanager
def worker(environment, folder):
    """Sets up, then runs every role. Yields the address of its metrics."""
    veche(environment, "setup")
    port = free_port()
    with running(
        ["veche", "worker"],
        folder / "worker.log",
        until=lambda: healthy(f"http://127.0.0.1:{port}/readyz"),
        env=environment | {"VECHE_METRICS_PORT": str(port)},
    ):
        yield f"127.0.0.1:{port}"
