"""Real PostgreSQL servers on loopback: a primary, and standbys that follow it."""

import os
import pwd
import signal
import subprocess
from contextlib import ExitStack

from tests.support.outside import eventually
from tools.ports import free_port
from veche_pipeline.database import keeper


def unprivileged(folder):
    """Creates the folder, for a server that refuses to be root. Returns the words that start such a server."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if os.geteuid() == 0:
        os.chown(folder, pwd.getpwnam("nobody").pw_uid, -1)
    return keeper.launcher(folder)


def url_at(port, database="postgres"):
    return f"postgresql://{keeper.ROLE}@127.0.0.1:{port}/{database}?sslmode=disable"


class Postgres:
    """A context manager. Start it on a thread that outlives it, since it ends with the thread that started it."""

    def __init__(self, folder, **settings):
        self.folder, self.port, self._settings = folder, free_port(), settings
        self._launcher = unprivileged(folder)
        self._log = folder.with_suffix(".log")
        self._process = None

    @property
    def url(self):
        return url_at(self.port)

    def create(self):
        self._run("initdb", "-D", self.folder, "-U", keeper.ROLE, "-A", "trust", "-E", "UTF8", "--no-locale", "-N")
        return self

    def copy(self, primary):
        """Makes it a standby."""
        self._run("pg_basebackup", "-D", self.folder, "-d", primary.url, "-R", "--checkpoint=fast", "--no-sync")
        return self

    def launch(self):
        settings = {"port": self.port, "listen_addresses": "127.0.0.1", "unix_socket_directories": ""} | self._settings
        options = [f"--{name}={value}" for name, value in settings.items()]
        with self._log.open("w") as log:
            self._process = subprocess.Popen(self._command("postgres", "-D", self.folder, *options), stderr=log)

    def wait_until_ready(self):
        eventually(lambda: self._process.poll() is not None or "ready to accept" in self._log.read_text())
        assert self._process.poll() is None, self._log.read_text()[-3000:]

    def crash(self):
        if self._process:
            self._process.send_signal(signal.SIGQUIT)
            self._process.wait()

    def promote(self):
        self._run("pg_ctl", "promote", "-D", self.folder)

    def sql(self, *statements):
        return self._run("psql", "-XAtq", self.url, *(f"--command={each}" for each in statements)).strip()

    def wait_for_standby(self, *, synchronous):
        """With `synchronous`, no commit is acknowledged from now on until a standby has it."""
        eventually(lambda: "streaming" in self.sql("SELECT state FROM pg_stat_replication"))
        if synchronous:
            self.sql("ALTER SYSTEM SET synchronous_standby_names = '*'", "SELECT pg_reload_conf()")
            eventually(lambda: self.sql("SELECT sync_state FROM pg_stat_replication") == "sync")

    def __enter__(self):
        with ExitStack() as stack:
            stack.callback(self.crash)
            self.launch()
            self.wait_until_ready()
            stack.pop_all()
        return self

    def __exit__(self, *_):
        self.crash()

    def _command(self, program, *words):
        return [*self._launcher, keeper.programs() / program, *words]

    def _run(self, *words):
        done = subprocess.run(self._command(*words), capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        return done.stdout
