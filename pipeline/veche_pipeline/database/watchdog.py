"""Drops connections whose server has gone silent, so that their users see an outage and do not hang.

Keepalives find a dead host, but not a frozen server or a proxy that has lost its server. A plain time limit would
also end every attempt at a large erasure or migration. So a long wait is ended only if a new connection finds no
server, or none that is working on it.
"""

import asyncio
import time

import asyncpg
import structlog

from veche_pipeline.database.sessions import IDLE_IN_TRANSACTION_SECONDS, Session, Sessions

# Behind a pooler a connection has no process of its own, so any long transaction of ours may be the one.
_STILL_WORKING = f"""
SELECT waiting.pid FROM unnest($1::integer[]) AS waiting (pid)
WHERE EXISTS (
    SELECT FROM pg_stat_activity AS session
    WHERE datname = current_database() AND usename = session_user AND application_name = 'veche'
      AND session.pid <> pg_backend_pid() AND session.pid = coalesce(waiting.pid, session.pid)
      AND (state = 'disabled'
           OR session.pid = waiting.pid AND state_change > now() - make_interval(secs => $2)
           OR xact_start < now() - make_interval(secs => $2)
              AND (wait_event_type IS DISTINCT FROM 'Client'
                   OR state_change > now() - interval '{IDLE_IN_TRANSACTION_SECONDS}s'))
)
"""
_TICKS = 100

log = structlog.get_logger()


async def watch(sessions: Sessions, *, patience_seconds: float) -> None:
    """Runs until cancelled. It asks about connections that have been in use for `patience_seconds`."""
    while True:
        await asyncio.sleep(patience_seconds / 4)
        long_ago = time.monotonic() - patience_seconds
        overdue = {
            session: session.taken_at
            for session in sessions.opened
            if session.taken_at and session.taken_at < long_ago and not session.is_closed()
        }
        for url in {session.url for session in overdue}:
            asked = [session for session in overdue if session.url == url]
            silent = await _within(patience_seconds, asyncio.create_task(_silent(sessions, asked, patience_seconds)))
            _drop(sessions, [each for each in (asked if silent is None else silent) if each.taken_at == overdue[each]])


async def _silent(sessions: Sessions, asked: list[Session], patience_seconds: float) -> list[Session]:
    """Those of one address that no server is working for."""
    asked = [session for session in asked if not session.is_closed()]
    if not asked:
        return []
    pids = [session.server_pid for session in asked]
    try:
        probe = await sessions.reach(asked[0].url, pooled=True, seconds=None)
        try:
            working = {row["pid"] for row in await probe.fetch(_STILL_WORKING, pids, patience_seconds / 4)}
        finally:
            probe.terminate()
    except (asyncpg.PostgresConnectionError, asyncpg.InterfaceError):
        return asked
    except (asyncpg.PostgresError, asyncpg.InternalClientError, ValueError) as error:
        # A server that turns us away, for having too many connections say, is still there.
        log.warning("could not ask PostgreSQL about a long statement", error=type(error).__name__)
        return []
    return [session for session, pid in zip(asked, pids, strict=True) if pid not in working]


async def _within(seconds: float, asking: asyncio.Task[list[Session]]) -> list[Session] | None:
    """Counts short waits and not the clock, so that a pause of this process is not held against the server."""
    try:
        for _ in range(_TICKS):
            await asyncio.wait([asking], timeout=seconds / _TICKS)
            if asking.done():
                return asking.result()
        return None
    finally:
        asking.cancel()


def _drop(sessions: Sessions, silent: list[Session]) -> None:
    """With the unused connections, each of which would otherwise take as long to be found out."""
    if silent := [session for session in silent if not session.is_closed()]:
        log.warning("dropped connections to a silent PostgreSQL", connections=len(silent))
        sessions.try_last(silent[0].url)
        for session in [*silent, *(each for each in sessions.opened if each.taken_at is None)]:
            session.terminate()
