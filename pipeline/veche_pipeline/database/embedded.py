"""A private PostgreSQL server in a folder, shared by every command that uses that folder at the time.

Each command holds a shared lock on `users.lock`, which the kernel releases however the command ends. The first one
starts a keeper (see `keeper.py`), which runs the server until nobody holds that lock.
"""

import asyncio
import fcntl
import subprocess
import sys
import tempfile
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager
from pathlib import Path
from urllib.parse import quote

import asyncpg

from veche_pipeline.database import keeper
from veche_pipeline.database.pool import OUTAGES
from veche_schemas.errors import CannotStart

_LONGEST_SOCKET_FOLDER = 80  # A socket's whole path is limited to about 100 bytes.
_POLL_SECONDS = 0.02


@asynccontextmanager
async def embedded_postgres(folder: Path) -> AsyncIterator[str]:
    """Yields the server's address. When its last user leaves this block, the server has stopped."""
    try:
        with ExitStack() as stack:
            try:
                sockets = _join(folder, stack)
            except OSError as error:
                raise CannotStart(f"VECHE_DATA: cannot use {folder}: {error.strerror}") from error
            dsn = f"postgresql://{keeper.ROLE}@/postgres?host={quote(str(sockets))}&port={keeper.PORT}&sslmode=disable"
            await _wait_until_serving(folder, dsn)
            yield dsn
    finally:
        while _stopping(folder):  # noqa: ASYNC110 (another process's lock cannot be awaited)
            await asyncio.sleep(_POLL_SECONDS)


def _join(folder: Path, stack: ExitStack) -> Path:
    """Counts this process as a user until `stack` closes. Returns a path to the socket's folder that is short enough."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    fcntl.flock(stack.enter_context((folder / keeper.USERS_LOCK).open("a")), fcntl.LOCK_SH)
    cluster = folder.resolve() / keeper.CLUSTER
    if len(bytes(cluster)) <= _LONGEST_SOCKET_FOLDER and "," not in str(cluster):
        return cluster
    link = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="veche-", dir="/tmp"))) / "db"
    link.symlink_to(cluster)
    return link


async def _wait_until_serving(folder: Path, dsn: str) -> None:
    started: subprocess.Popen[bytes] | None = None
    while True:
        if started and started.poll():
            last_words = (folder / keeper.LOG).read_text(errors="replace").strip()[-600:]
            raise CannotStart(f"VECHE_DATA: the embedded PostgreSQL in {folder} did not start:\n{last_words}")
        if _held(folder / keeper.KEEPER_LOCK):
            try:
                await (await asyncpg.connect(dsn)).close()
            except OUTAGES:
                pass
            else:
                return
        elif started is None or started.returncode == 0:
            started = _start_keeper(folder)
        await asyncio.sleep(_POLL_SECONDS)


def _start_keeper(folder: Path) -> subprocess.Popen[bytes]:
    with (folder / keeper.LOG).open("a") as log:
        # A session of its own keeps Ctrl-C from stopping a server that another command still uses.
        return subprocess.Popen(
            [sys.executable, "-P", keeper.__file__, folder.resolve()],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )


def _stopping(folder: Path) -> bool:
    """Whether the keeper is still there although no command uses it."""
    users = folder / keeper.USERS_LOCK
    return _held(folder / keeper.KEEPER_LOCK) and (not _held(users, against=fcntl.LOCK_EX) or _held(users))


def _held(lock: Path, *, against: int = fcntl.LOCK_SH) -> bool:
    try:
        with lock.open() as file:
            fcntl.flock(file, against | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False
