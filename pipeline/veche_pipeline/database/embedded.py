"""A private PostgreSQL server in a folder, shared by every command that uses that folder at the time.

Each command holds a shared lock on `users.lock`, which the kernel releases however the command ends. The first one
starts a keeper (see `keeper.py`), which runs the server until nobody holds that lock. The keeper and the server end
together, and if that is early, any of the commands starts another.
"""

import asyncio
import fcntl
import re
import subprocess
import sys
import tempfile
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager
from pathlib import Path
from urllib.parse import quote

import asyncpg

from veche_pipeline.core.outages import OUTAGES
from veche_pipeline.database import keeper
from veche_schemas.errors import CannotStart

# A socket's whole path is limited to about 100 bytes, and an address gives some characters a meaning.
_SOCKET_FOLDER = re.compile(r"[\w/. -]{1,80}", re.ASCII)
_POLL_SECONDS = 0.02
_WATCH_SECONDS = 0.5


@asynccontextmanager
async def embedded_postgres(folder: Path) -> AsyncIterator[str]:
    """Yields the server's address. When its last user leaves this block, the server has stopped."""
    starter = _Starter(folder)
    try:
        with ExitStack() as stack:
            try:
                sockets = _join(folder, stack)
            except OSError as error:
                raise CannotStart(f"VECHE_DATA: cannot use {folder}: {error.strerror}") from error
            dsn = f"postgresql://{keeper.ROLE}@/postgres?host={quote(str(sockets))}&port={keeper.PORT}&sslmode=disable"
            await starter.wait_until_serving(dsn)
            stack.callback(asyncio.create_task(starter.watch()).cancel)
            yield dsn
    finally:
        await starter.wait_if_last()


def _join(folder: Path, stack: ExitStack) -> Path:
    """Counts this process as a user until `stack` closes. Returns the socket's folder, as fit for an address."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    fcntl.flock(stack.enter_context((folder / keeper.USERS_LOCK).open("a")), fcntl.LOCK_SH)
    cluster = folder.resolve() / keeper.CLUSTER
    if _SOCKET_FOLDER.fullmatch(str(cluster)):
        return cluster
    link = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="veche-", dir="/tmp"))) / "db"
    link.symlink_to(cluster)
    return link


class _Starter:
    """Starts a keeper whenever the folder has none."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._child: subprocess.Popen[bytes] | None = None

    async def wait_until_serving(self, dsn: str) -> None:
        while not (self._kept() and await _answers(dsn)):
            if self._child and (self._child.poll() or 0) > 0:
                last_words = (self._folder / keeper.LOG).read_text(errors="replace").strip()[-600:]
                raise CannotStart(f"VECHE_DATA: the embedded PostgreSQL in {self._folder} did not start:\n{last_words}")
            self._start_if_none()
            await asyncio.sleep(_POLL_SECONDS)

    async def watch(self) -> None:
        while True:
            await asyncio.sleep(_WATCH_SECONDS)
            self._start_if_none()

    async def wait_if_last(self) -> None:
        while (self._child_runs() or self._kept()) and _deserted(self._folder):  # noqa: ASYNC110 (locks of others)
            await asyncio.sleep(_POLL_SECONDS)

    def _kept(self) -> bool:
        return _held(self._folder / keeper.KEEPER_LOCK)

    def _child_runs(self) -> bool:
        return self._child is not None and self._child.poll() is None

    def _start_if_none(self) -> None:
        if self._child_runs() or self._kept():
            return
        with (self._folder / keeper.LOG).open("a") as log:
            # A session of its own keeps Ctrl-C from stopping a server that another command still uses.
            self._child = subprocess.Popen(
                [sys.executable, "-P", keeper.__file__, self._folder.resolve()],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )


async def _answers(dsn: str) -> bool:
    try:
        await (await asyncpg.connect(dsn)).close()
    except (OSError, *OUTAGES):
        return False
    return True


def _deserted(folder: Path) -> bool:
    """Whether no command uses the folder. The lock is then free, or the keeper has it to itself while it stops."""
    users = folder / keeper.USERS_LOCK
    return not _held(users, against=fcntl.LOCK_EX) or _held(users)


def _held(lock: Path, *, against: int = fcntl.LOCK_SH) -> bool:
    try:
        with lock.open() as file:
            fcntl.flock(file, against | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False
