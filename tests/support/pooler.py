"""Real PgBouncer."""

import subprocess
from contextlib import contextmanager

from tests.support.outside import eventually, program
from tools.ports import free_port, listening
from tools.postgres import unprivileged
from veche_pipeline.database import keeper

WORKER_ROLE = "data-only"


@contextmanager
def pgbouncer(folder, host, port, **settings):
    """Yields its port. It serves every database of the server, in transaction mode unless `settings` say otherwise."""
    command = [*unprivileged(folder), program("pgbouncer"), folder / "pgbouncer.ini"]
    own = {"listen_addr": "127.0.0.1", "listen_port": free_port(), "unix_socket_dir": "", "pool_mode": "transaction"}
    own |= {"auth_type": "trust", "auth_file": folder / "users"} | settings
    lines = ["[databases]", f"* = host={host} port={port}", "[pgbouncer]", *(f"{n} = {v}" for n, v in own.items())]
    (folder / "pgbouncer.ini").write_text("\n".join([*lines, ""]))
    (folder / "users").write_text(f'"{keeper.ROLE}" ""\n"{WORKER_ROLE}" ""\n')
    with (folder / "log").open("w") as log, subprocess.Popen(command, stderr=log) as process:
        try:
            eventually(lambda: process.poll() is not None or listening(own["listen_port"]))
            assert process.poll() is None, (folder / "log").read_text()
            yield own["listen_port"]
        finally:
            process.kill()
