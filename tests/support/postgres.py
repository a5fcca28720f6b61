"""One real PostgreSQL for the whole run, and a new database on it for each test."""

import asyncio
import uuid
from contextlib import AsyncExitStack

import asyncpg
import pytest

from veche_pipeline.database.embedded import embedded_postgres
from veche_pipeline.database.migrate import migrate
from veche_pipeline.database.pool import connect


@pytest.fixture(scope="session")
def postgres_server(tmp_path_factory):
    with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
        stack = AsyncExitStack()
        server = runner.run(stack.enter_async_context(embedded_postgres(tmp_path_factory.mktemp("postgres"))))
        # Flushing hundreds of throwaway databases would take longer than the tests. The fault harness has its own.
        runner.run(_execute(server, "ALTER SYSTEM SET fsync = off", "SELECT pg_reload_conf()"))
        yield server
        runner.run(stack.aclose())


async def _execute(server, *statements):
    connection = await asyncpg.connect(server)
    for statement in statements:
        await connection.execute(statement)
    await connection.close()


async def create_database(server):
    name = f"test_{uuid.uuid4().hex}"
    await _execute(server, f"CREATE DATABASE {name} STRATEGY FILE_COPY")
    return server.replace("/postgres?", f"/{name}?")


@pytest.fixture
async def dsn(postgres_server):
    """The address of an empty database."""
    return await create_database(postgres_server)


@pytest.fixture
async def pool(dsn):
    """Connections to a database that has the schema and no rows."""
    async with connect(dsn) as pool:
        await migrate(pool)
        yield pool
