"""Connections, and the SQL that runs on them."""

import asyncio
import re
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, cast

import asyncpg

from veche_pipeline.core.giving_way import holding
from veche_pipeline.core.retry import retry
from veche_pipeline.database.address import read_address
from veche_pipeline.database.sessions import ReadOnly, Session, Sessions
from veche_pipeline.database.watchdog import watch
from veche_schemas.errors import CannotStart

if TYPE_CHECKING:
    Pool: TypeAlias = asyncpg.Pool[asyncpg.Record]
    Connection: TypeAlias = asyncpg.pool.PoolConnectionProxy[asyncpg.Record]
else:
    Pool = asyncpg.Pool
    Connection = asyncpg.Connection


_UNKNOWN_PARAMETER = re.compile(r'(?:unrecognized configuration parameter "|unsupported startup parameter: )([\w.]+)')
# What `asyncpg.create_pool` would pass. It cannot make a subclass.
_ASYNCPG_DEFAULTS: dict[str, Any] = {
    "max_queries": 50_000,
    "max_inactive_connection_lifetime": 300.0,
    "loop": None,
    "connection_class": asyncpg.Connection,
    "record_class": asyncpg.Record,
}


class _SharedPool(Pool):
    def acquire(self, *, timeout: float | None = None) -> Any:
        return holding(super().acquire(timeout=timeout))


@asynccontextmanager
async def connect(dsn: str, *, connections: int = 10, patience_seconds: float = 10) -> AsyncIterator[Pool]:
    """Connections that lead to a server that takes writes. A use of one that goes silent ends in an outage."""
    try:
        address = read_address(dsn)
        sessions = Sessions(address)
        pool = await _create_pool(sessions, connections, address.connect_seconds)
    except ReadOnly as error:
        raise CannotStart("VECHE_POSTGRES: the server is a standby or is read-only. Name the primary.") from error
    except (ValueError, asyncpg.PostgresError, asyncpg.InterfaceError, asyncpg.InternalClientError) as error:
        unknown = _UNKNOWN_PARAMETER.search(str(error))
        cause = f"{unknown[1]} is not supported here. Remove it from the URL." if unknown else error
        raise CannotStart(f"VECHE_POSTGRES: cannot connect: {cause}") from error
    watchdog = asyncio.create_task(watch(sessions, patience_seconds=patience_seconds))
    try:
        yield pool
    finally:
        watchdog.cancel()
        pool.terminate()


async def _create_pool(sessions: Sessions, connections: int, seconds: float) -> Pool:
    """Waits for up to `seconds` for a failover to end."""
    deadline = time.monotonic() + seconds

    async def create() -> Pool:
        return await _SharedPool(
            min_size=1,
            max_size=connections,
            connect=sessions.open,
            setup=_on_taken,
            reset=_on_returned,
            **_ASYNCPG_DEFAULTS,
        )

    return await retry(create, lambda error: isinstance(error, ReadOnly) and time.monotonic() < deadline)


async def _on_taken(connection: Connection) -> None:
    cast(Session, connection).mark_taken()


async def _on_returned(connection: object) -> None:
    """In place of the default reset, which costs a round trip. We leave no state in a session."""
    session = cast(Session, connection)
    session.taken_at = None
    if session.has_turned_read_only():
        session.terminate()


def statements(path: Path) -> dict[str, str]:
    """The statements of a SQL file, each of which follows a `-- name: its_name` line."""
    _, *named = re.split(r"^-- name: (\w+)$", path.read_text(encoding="utf-8"), flags=re.MULTILINE)
    return dict(zip(named[::2], named[1::2], strict=True))
