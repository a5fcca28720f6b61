"""Opens connections to a server that takes writes, directly or through a connection pooler such as PgBouncer."""

import socket
import time
from contextlib import suppress
from typing import TYPE_CHECKING, Any, cast
from weakref import WeakSet

import asyncpg
from asyncpg.connection import LoggedQuery

from veche_pipeline.database.address import Address, Keepalive

if TYPE_CHECKING:
    _Connection = asyncpg.Connection[asyncpg.Record]
else:
    _Connection = asyncpg.Connection

# A frozen worker must not keep its locks.
IDLE_IN_TRANSACTION_SECONDS = 30

_SETTINGS = (
    "set_config('jit', 'off', {local}), "
    f"set_config('idle_in_transaction_session_timeout', '{IDLE_IN_TRANSACTION_SECONDS}s', {{local}})"
)
# A pooler greets its clients with a process id of its own making.
_SET_IF_DIRECT = f"SELECT {_SETTINGS.format(local='false')} WHERE pg_backend_pid() = {{pid}}"
_SET_FOR_TRANSACTION = f"SELECT {_SETTINGS.format(local='true')}"
_IS_READ_ONLY = "current_setting('transaction_read_only')::boolean"
_END_IF_READ_ONLY = f"SELECT pg_terminate_backend(pg_backend_pid()) WHERE {_IS_READ_ONLY}"


class ReadOnly(asyncpg.ReadOnlySQLTransactionError):
    """The address leads to a standby, as it may for a while in a failover."""


class Session(_Connection):
    """A direct connection. It keeps its settings and its prepared statements."""

    url = ""
    # When it was taken from our pool, or None while it is there.
    taken_at: float | None = None

    @property
    def server_pid(self) -> int | None:
        return self.get_server_pid()

    def mark_taken(self) -> None:
        self.taken_at = time.monotonic()

    def has_turned_read_only(self) -> bool:
        return getattr(self.get_settings(), "default_transaction_read_only", "off") == "on"

    def keep_alive(self, keepalive: Keepalive) -> None:
        connection = self._transport.get_extra_info("socket")  # type: ignore[attr-defined]
        if connection.family == socket.AF_UNIX:
            return
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, int(keepalive.enabled))
        for option, value in (
            ("TCP_KEEPIDLE", keepalive.idle_seconds),
            ("TCP_KEEPINTVL", keepalive.interval_seconds),
            ("TCP_KEEPCNT", keepalive.count),
            ("TCP_USER_TIMEOUT", keepalive.unacknowledged_ms),
        ):
            if value and hasattr(socket, option):
                connection.setsockopt(socket.IPPROTO_TCP, getattr(socket, option), value)


class PooledSession(Session):
    """A connection to a pooler, which may run each transaction in another session of the server."""

    _was_refused_a_write = False

    @property
    def server_pid(self) -> None:
        return None

    def has_turned_read_only(self) -> bool:
        """What a pooler reports of its server's settings can be out of date."""
        return self._was_refused_a_write

    def note(self, query: LoggedQuery) -> None:
        self._was_refused_a_write |= isinstance(query.exception, asyncpg.ReadOnlySQLTransactionError)

    async def execute(self, query: str, *args: object, timeout: float | None = None) -> str:  # noqa: ASYNC109
        if query.startswith("BEGIN"):
            query = f"{query};{_SET_FOR_TRANSACTION}"
        return await super().execute(query, *args, timeout=timeout)


class Sessions:
    """Opens one pool's connections, and knows those that are open."""

    def __init__(self, address: Address) -> None:
        self._address = address
        self._urls = list(address.urls)
        self._poolers: set[str] = set()
        self.opened: WeakSet[Session] = WeakSet()

    async def open(self, *_: object, **__: object) -> Session:
        """To the first host that takes writes, trying the last good one first. Raises only asyncpg's errors."""
        errors: list[Exception] = []
        for url in list(self._urls):
            try:
                session = await self._open_writable(url)
            except asyncpg.PostgresError as error:
                errors.append(error)
            else:
                self._urls.sort(key=url.__ne__)
                self.opened.add(session)
                return session
        # What a server said explains more than that another was not reached.
        raise min(errors, key=lambda error: isinstance(error, asyncpg.ClientCannotConnectError))

    def try_last(self, url: str) -> None:
        self._urls.sort(key=url.__eq__)

    async def reach(self, url: str, *, pooled: bool, seconds: float | None) -> Session:
        """A bare connection, which no pool knows."""
        options: dict[str, Any] = {"connection_class": PooledSession if pooled else Session, "timeout": seconds}
        if pooled:
            options["statement_cache_size"] = 0
        try:
            # Eviction finds our sessions by this name, which is also the one setting that every pooler passes on.
            session: Session = await asyncpg.connect(url, server_settings={"application_name": "veche"}, **options)
        except OSError as error:
            raise asyncpg.ClientCannotConnectError(str(error) or "timed out") from error
        session.url = url
        return session

    async def _open_writable(self, url: str) -> Session:
        seconds, pooled = self._address.connect_seconds, url in self._poolers
        session = await self.reach(url, pooled=pooled, seconds=seconds)
        try:
            session.keep_alive(self._address.keepalive)
            if pooled:
                await _prepare_pooled(cast(PooledSession, session), seconds)
            elif not await _prepare_direct(session, seconds):
                session.terminate()
                self._poolers.add(url)
                return await self._open_writable(url)
        except BaseException as error:
            session.terminate()
            if isinstance(error, OSError):
                raise asyncpg.ClientCannotConnectError(str(error) or "timed out") from error
            raise
        return session


async def _prepare_direct(session: Session, seconds: float) -> bool:
    """False if a pooler is in between. It must be found out without a prepared statement."""
    if await session.execute(_SET_IF_DIRECT.format(pid=session.server_pid), timeout=seconds) == "SELECT 0":
        return False
    if session.has_turned_read_only() or getattr(session.get_settings(), "in_hot_standby", "off") == "on":
        raise ReadOnly("the server is read-only")
    return True


async def _prepare_pooled(session: PooledSession, seconds: float) -> None:
    """A pooler would keep its session on a standby for an hour. Ending the session makes it look for the primary."""
    if await session.execute(f"SELECT WHERE {_IS_READ_ONLY}", timeout=seconds) != "SELECT 0":
        # When this works, it ends our own connection too.
        with suppress(asyncpg.PostgresConnectionError, asyncpg.AdminShutdownError):
            await session.execute(_END_IF_READ_ONLY, timeout=seconds)
        raise ReadOnly("the server is read-only")
    session.add_query_logger(session.note)
