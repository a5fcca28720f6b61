"""Real PostgreSQL servers on loopback: a primary, and standbys that follow it."""

import signal
from contextlib import suppress

import psutil

from tests.support.outside import eventually
from tools.postgres import PostgresServer, unprivileged


class Postgres(PostgresServer):
    _frozen = ()

    def copy(self, primary):
        """Makes it a standby."""
        unprivileged(self.folder)
        self._run("pg_basebackup", "-D", self.folder, "-d", primary.url, "-R", "--checkpoint=fast", "--no-sync")
        return self

    def freeze(self):
        """Its connections stay open, and the kernel still takes new ones, but nothing answers."""
        postmaster = psutil.Process(self._process.pid)
        postmaster.suspend()
        self._frozen = postmaster, *postmaster.children()
        self._signal_frozen(signal.SIGSTOP)

    def crash(self):
        """A frozen server does not wake first."""
        self._signal_frozen(signal.SIGKILL)
        self._frozen = ()
        super().crash()

    def promote(self):
        self._run("pg_ctl", "promote", "-D", self.folder)

    def wait_for_synchronous_standby(self):
        """From then on, no commit is acknowledged until a standby has it."""
        eventually(lambda: "streaming" in self.sql("SELECT state FROM pg_stat_replication"))
        self.sql("ALTER SYSTEM SET synchronous_standby_names = '*'", "SELECT pg_reload_conf()")
        eventually(lambda: self.sql("SELECT sync_state FROM pg_stat_replication") == "sync")

    def _signal_frozen(self, number):
        for process in self._frozen:
            with suppress(psutil.NoSuchProcess):
                process.send_signal(number)
