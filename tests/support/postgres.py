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
        yield runner.run(stack.enter_async_context(embedded_postgres(tmp_path_factory.mktemp("postgres"))))
        runner.run(stack.aclose())


async def create_database(server):
    name = f"test_{uuid.uuid4().hex}"
    connection = await asyncpg.connect(server)
    await connection.execute(f"CREATE DATABASE {name}")
    await connection.close()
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
