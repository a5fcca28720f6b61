"""Brings the schema up to date from the numbered files in `migrations`."""

from pathlib import Path

from veche_pipeline.database.pool import Pool

MIGRATIONS = sorted(Path(__file__).with_name("migrations").glob("*.sql"))


async def migrate(pool: Pool) -> list[str]:
    """Applies all that are missing or none, and returns their names. Safe when many processes start together."""
    async with pool.acquire() as connection, connection.transaction():
        await connection.execute(
            """
            SELECT pg_advisory_xact_lock(hashtext('veche migrations'));
            CREATE TABLE IF NOT EXISTS migrations (name text PRIMARY KEY, applied_at timestamptz NOT NULL DEFAULT now())
            """
        )
        applied = {row["name"] for row in await connection.fetch("SELECT name FROM migrations")}
        missing = [path for path in MIGRATIONS if path.stem not in applied]
        for path in missing:
            await connection.execute(path.read_text(encoding="utf-8"))
            await connection.execute("INSERT INTO migrations (name) VALUES ($1)", path.stem)
    return [path.stem for path in missing]
