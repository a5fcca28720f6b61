"""A worker of the release goes on through the migration."""

import asyncio
from datetime import UTC, datetime

import asyncpg

from tests.support.deployment import until
from veche_pipeline.database.migrate import missing_migrations

_ACCEPT = f"SELECT is_new, (stored).* FROM accept_task({', '.join(f'${n}' for n in range(1, 19))})"


async def accept(connection, task_id):
    """As the release's intake does it."""
    now = datetime.now(UTC)
    arguments = "acme", task_id, b"digest", "", "", "", "", "", [], [], 0, now, b"", b"opening", None, None, now, now
    (row,) = await connection.fetchmany(_ACCEPT, [arguments])
    return row["is_new"]


async def test_a_task_that_the_release_is_storing_as_the_tables_change_is_stored(upgraded):
    worker, setup = await asyncpg.connect(upgraded.dsn), await asyncpg.connect(upgraded.dsn)
    assert await accept(worker, "before")
    async with setup.transaction():
        await setup.execute("LOCK tasks, tombstones")
        during = asyncio.create_task(accept(worker, "during"))
        await until(lambda: setup.fetchval("SELECT pg_blocking_pids($1)", worker.get_server_pid()))
        for path in await missing_migrations(setup):
            await setup.execute(path.read_text())
    assert await during
    assert await accept(worker, "after")
    await asyncio.gather(worker.close(), setup.close())
