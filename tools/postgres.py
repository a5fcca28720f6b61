"""A PostgreSQL server on loopback, for what the embedded one cannot do, such as replication."""

import os
import pwd
import signal
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Self

from tools.ports import free_port
from veche_pipeline.database import keeper

_START_SECONDS = 120


def unprivileged(folder: Path) -> list[str]:
    """Creates the folder, for a server that refuses to be root. Returns the words that start such a server."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if os.geteuid() == 0:
        os.chown(folder, pwd.getpwnam("nobody").pw_uid, -1)
    return keeper.launcher(folder)


def url_at(port: int, database: str = "postgres") -> str:
    return f"postgresql://{keeper.ROLE}@127.0.0.1:{port}/{database}?sslmode=disable"


class PostgresServer:
    """A context manager. Start it on a thread that outlives it, since it ends with the thread that started it."""

    def __init__(self, folder: Path, **settings: object) -> None:
        self.folder, self.port, self._settings = folder, free_port(), settings
        self._launcher = unprivileged(folder)
        self._log = folder.with_suffix(".log")
        self._process: subprocess.Popen[bytes] | None = None

    @property
    def url(self) -> str:
        return url_at(self.port)

    def create(self) -> Self:
        self._run("initdb", "-D", self.folder, "-U", keeper.ROLE, "-A", "trust", "-E", "UTF8", "--no-locale", "-N")
        return self

    def launch(self) -> None:
        settings = {"port": self.port, "listen_addresses": "127.0.0.1", "unix_socket_directories": ""} | self._settings
        options = [f"--{name}={value}" for name, value in settings.items()]
        with self._log.open("w") as log:
            self._process = subprocess.Popen(self._command("postgres", "-D", self.folder, *options), stderr=log)

    def wait_until_ready(self) -> None:
        deadline = time.monotonic() + _START_SECONDS
        while "ready to accept" not in self._log.read_text():
            if not self._process or self._process.poll() is not None or time.monotonic() > deadline:
                raise OSError(f"PostgreSQL did not start:\n{self._log.read_text()[-3000:]}")
            time.sleep(0.05)

    def crash(self) -> None:
        if self._process:
            self._process.send_signal(signal.SIGQUIT)
            self._process.wait()

    def sql(self, *statements: str) -> str:
        return self._run("psql", "-XAtq", self.url, *(f"--command={each}" for each in statements)).strip()

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            stack.callback(self.crash)
            self.launch()
            self.wait_until_ready()
            stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self.crash()

    def _command(self, program: str, *words: str | Path) -> list[str | Path]:
        return [*self._launcher, keeper.programs() / program, *words]

    def _run(self, program: str, *words: str | Path) -> str:
        done = subprocess.run(self._command(program, *words), capture_output=True, text=True, check=False)
        if done.returncode:
            raise OSError(f"{program} failed: {done.stderr}")
        return done.stdout
