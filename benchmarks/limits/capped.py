"""Runs one `veche` command, and kills it if it passes a cap. PostgreSQL's share is not counted."""

import os
import re
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil

_LOOK_SECONDS = 0.02
_WAITING_SECONDS = 120  # Beyond the cap on CPU time, for a command that hangs.


@dataclass(frozen=True)
class Cap:
    cpu_seconds: float
    megabytes: int


@dataclass
class Run:
    output: str = ""
    status: int = 0
    cpu_seconds: float = 0
    megabytes: float = 0
    killed_for: str = ""


Client = Callable[[str, str], str]  # From a server's address and a key, what the server replied.


@dataclass(frozen=True)
class Command:
    words: list[object]
    client: Client | None = None
    settings: dict[str, str] = field(default_factory=dict)


def run_capped(command: Command, cap: Cap, *, folder: Path, data: Path) -> Run:
    """With a client, the command is a server. It is stopped when the client is done, and the output is the replies."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("VECHE_")}
    environment = inherited | command.settings | {"VECHE_DATA": str(data)}
    words = [sys.executable, "-m", "veche_consumers", *map(str, command.words)]
    log = folder / "output"
    with log.open("wb") as output, ThreadPoolExecutor(1) as watcher:
        process = subprocess.Popen(words, env=environment, cwd=folder, stdout=output, stderr=output)
        watching = watcher.submit(_watch, process, cap)
        replies = _talk(process, log, command.client) if command.client else None
        run = watching.result()
    run.output = replies or log.read_text(errors="replace")
    return run


def _watch(process: subprocess.Popen[bytes], cap: Cap) -> Run:
    run, watched = Run(), psutil.Process(process.pid)
    deadline = time.monotonic() + cap.cpu_seconds + _WAITING_SECONDS
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess, OSError):
            run.cpu_seconds = sum(watched.cpu_times()[:2])
            # The kernel's own high-water mark, which no spike between two looks escapes.
            if peak := re.search(r"VmHWM:\s*(\d+) kB", Path(f"/proc/{process.pid}/status").read_text()):
                run.megabytes = int(peak[1]) / 1024
        passed = {
            "CPU time": run.cpu_seconds > cap.cpu_seconds,
            "memory": run.megabytes > cap.megabytes,
            "hanging": time.monotonic() > deadline,
        }
        if any(passed.values()):
            run.killed_for = max(passed, key=passed.__getitem__)
            process.kill()
        time.sleep(_LOOK_SECONDS)
    run.status = process.returncode
    return run


def _talk(process: subprocess.Popen[bytes], log: Path, client: Client) -> str | None:
    try:
        while process.returncode is None:
            if link := re.search(r"(http://\S+)/#key=(\S+)\n", log.read_text()):
                return client(link[1], link[2])
            time.sleep(_LOOK_SECONDS)
    except OSError as error:
        return str(error)
    finally:
        process.terminate()
    return None
