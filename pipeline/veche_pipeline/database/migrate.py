"""Brings the schema up to date from the numbered files in `migrations`."""

from pathlib import Path

import asyncpg

from veche_pipeline.core.retry import retry
from veche_pipeline.database.pool import Connection, Pool

MIGRATIONS = sorted(Path(__file__).with_name("migrations").glob("*.sql"))

# Every worker's statements queue behind a migration that waits for a table, so it gives way soon and tries again.
_BEGIN = """
SELECT pg_advisory_xact_lock(hashtext('veche migrations'));
SET LOCAL lock_timeout = '3s';
CREATE TABLE IF NOT EXISTS migrations (name text PRIMARY KEY, applied_at timestamptz NOT NULL DEFAULT now())
"""
_GAVE_WAY = asyncpg.LockNotAvailableError, asyncpg.DeadlockDetectedError


async def missing_migrations(database: Pool | Connection) -> list[Path]:
    exists = await database.fetchval("SELECT to_regclass('migrations') IS NOT NULL")
    applied = {row["name"] for row in await database.fetch("SELECT name FROM migrations")} if exists else set()
    return [path for path in MIGRATIONS if path.stem not in applied]


async def migrate(pool: Pool) -> list[str]:
    """Applies all that are missing or none, and returns their names. Safe when many processes start together.

    If none is missing, it only reads.
    """
    if not await missing_migrations(pool):
        return []
    return await retry(lambda: _apply_missing(pool), lambda error: isinstance(error, _GAVE_WAY))


async def _apply_missing(pool: Pool) -> list[str]:
    async with pool.acquire() as connection, connection.transaction():
        await connection.execute(_BEGIN)
        missing = await missing_migrations(connection)
        for path in missing:
            await connection.execute(path.read_text(encoding="utf-8"))
            await connection.execute("INSERT INTO migrations (name) VALUES ($1)", path.stem)
    return [path.stem for path in missing]
