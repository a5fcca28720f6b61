"""One real PostgreSQL for the whole run, and a new database on it for each test.

With `--pooled`, tests reach it through PgBouncer in transaction mode, as a role that has data rights only.
"""

import asyncio
import uuid
from contextlib import AsyncExitStack
from urllib.parse import parse_qs, urlsplit

import asyncpg
import pytest

from tests.support.pooler import WORKER_ROLE, pgbouncer
from veche_pipeline.database.embedded import embedded_postgres
from veche_pipeline.database.migrate import migrate
from veche_pipeline.database.pool import connect
from veche_pipeline.database.rights import grant_data_rights


def pytest_addoption(parser):
    parser.addoption("--pooled", action="store_true", help="go through PgBouncer, as a role with data rights only")


@pytest.fixture(scope="session")
def postgres_server(tmp_path_factory):
    with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
        stack = AsyncExitStack()
        server = runner.run(stack.enter_async_context(embedded_postgres(tmp_path_factory.mktemp("postgres"))))
        # Flushing hundreds of throwaway databases would take longer than the tests. The fault harness has its own.
        runner.run(_execute(server, "ALTER SYSTEM SET fsync = off", "SELECT pg_reload_conf()"))
        runner.run(_execute(server, f'CREATE ROLE "{WORKER_ROLE}" LOGIN'))
        yield server
        runner.run(stack.aclose())


async def _execute(server, *statements):
    connection = await asyncpg.connect(server)
    for statement in statements:
        await connection.execute(statement)
    await connection.close()


async def create_database(server, template="template1"):
    name = f"test_{uuid.uuid4().hex}"
    await _execute(server, f"CREATE DATABASE {name} TEMPLATE {template} STRATEGY FILE_COPY")
    return server.replace("/postgres?", f"/{name}?")


@pytest.fixture(scope="session")
def migrated_template(postgres_server):
    """A database with the schema, which tests copy instead of migrating their own."""
    with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
        runner.run(_migrate(dsn := runner.run(create_database(postgres_server))))
    return urlsplit(dsn).path.strip("/")


@pytest.fixture(scope="session")
def pooler_port(postgres_server, tmp_path_factory):
    """It wipes a server's session after every transaction, so that whatever relies on one fails at once."""
    server = parse_qs(urlsplit(postgres_server).query)
    strict = {"server_reset_query_always": 1, "server_round_robin": 1, "server_idle_timeout": 3}
    with pgbouncer(tmp_path_factory.mktemp("pgbouncer"), *server["host"], *server["port"], **strict) as port:
        yield port


@pytest.fixture
async def owner_dsn(postgres_server, migrated_template, request):
    """The direct address of a database without rows, for its owner. It has tables if the test takes `pool`."""
    return await create_database(postgres_server, migrated_template if "pool" in request.fixturenames else "template1")


@pytest.fixture
def pooled_dsn(owner_dsn, pooler_port):
    """The same database through PgBouncer, for a role that has no rights yet."""
    return f"postgresql://{WORKER_ROLE}@127.0.0.1:{pooler_port}{urlsplit(owner_dsn).path}?sslmode=disable"


@pytest.fixture
def dsn(owner_dsn, request):
    """The address of a database without rows. It has tables only with `--pooled` or `pool`."""
    if not request.config.getoption("--pooled"):
        return owner_dsn
    with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
        runner.run(_set_up(owner_dsn))
    return request.getfixturevalue("pooled_dsn")


async def _migrate(dsn):
    async with connect(dsn) as pool:
        await migrate(pool)


async def _set_up(owner_dsn):
    async with connect(owner_dsn) as pool:
        await migrate(pool)
        await grant_data_rights(pool, WORKER_ROLE)


@pytest.fixture
async def pool(dsn):
    """Connections to a database that has the schema and no rows."""
    async with connect(dsn) as pool:
        await migrate(pool)
        yield pool
