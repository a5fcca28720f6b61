"""Connections, and the SQL that runs on them."""

import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import asyncpg

from veche_schemas.errors import CannotStart

if TYPE_CHECKING:
    Pool: TypeAlias = asyncpg.Pool[asyncpg.Record]
    Connection: TypeAlias = asyncpg.pool.PoolConnectionProxy[asyncpg.Record]
else:
    Pool = asyncpg.Pool
    Connection = asyncpg.Connection


_SESSION = {
    "application_name": "veche",
    "jit": "off",
    # A frozen worker must not keep its locks.
    "idle_in_transaction_session_timeout": "30s",
}


@asynccontextmanager
async def connect(dsn: str, *, connections: int = 10) -> AsyncIterator[Pool]:
    try:
        pool = await asyncpg.create_pool(
            dsn,
            min_size=1,
            max_size=connections,
            timeout=10,
            reset=_keep_session,
            server_settings=_SESSION,
        )
    except (OSError, ValueError, asyncpg.PostgresError, asyncpg.InterfaceError) as error:
        raise CannotStart(f"VECHE_POSTGRES: cannot connect: {str(error) or 'timed out'}") from error
    try:
        yield pool
    finally:
        pool.terminate()


async def _keep_session(_: object) -> None:
    """We leave no state in a session, and the default reset costs a round trip for each use."""


def statements(path: Path) -> dict[str, str]:
    """The statements of a SQL file, each of which follows a `-- name: its_name` line."""
    _, *named = re.split(r"^-- name: (\w+)$", path.read_text(encoding="utf-8"), flags=re.MULTILINE)
    return dict(zip(named[::2], named[1::2], strict=True))
