"""A real primary and a real standby, behind an address that moves or goes silent."""

import asyncio
import socket
from contextlib import ExitStack, asynccontextmanager

import asyncpg
import pytest

from tests.support.deployment import until
from tests.support.pooler import pgbouncer
from tests.support.proxy import proxy_to
from tests.support.standby import Postgres
from tools.postgres import url_at
from veche_pipeline.core.retry import is_transient, retry
from veche_pipeline.database.pool import connect
from veche_schemas.errors import CannotStart

WRITE = "INSERT INTO notes VALUES (1) RETURNING inet_server_port()"


@pytest.fixture(scope="module")
def primary(tmp_path_factory):
    with Postgres(tmp_path_factory.mktemp("servers") / "primary", fsync="off").create() as server:
        server.sql("CREATE TABLE notes (number integer)")
        yield server


@pytest.fixture(scope="module")
def standby(primary):
    with Postgres(primary.folder.with_name("standby"), fsync="off").copy(primary) as server:
        yield server


@pytest.fixture(params=["direct", "pooled"])
def address(request, tmp_path):
    """Opens a proxy to a server, and yields it with the URL that leads there."""

    @asynccontextmanager
    async def leading_to(server):
        async with proxy_to(server.port) as proxy:
            with ExitStack() as stack:
                port = proxy.port
                if request.param == "pooled":
                    port = stack.enter_context(pgbouncer(tmp_path / "pgbouncer", "127.0.0.1", port))
                yield proxy, url_at(port)

    return leading_to


async def written_at(pool):
    return await asyncio.wait_for(retry(lambda: pool.fetchval(WRITE)), 60)


@pytest.mark.parametrize("asked", ["", "&target_session_attrs=read-write"])
async def test_writes_go_on_after_the_address_was_on_a_standby(address, primary, standby, asked):
    async with address(primary) as (proxy, url), connect(url + asked) as pool:
        proxy.target = standby.port
        proxy.cut()
        refusals = []
        while not any(isinstance(each, asyncpg.ReadOnlySQLTransactionError) for each in refusals):
            refusals = await asyncio.gather(*(pool.fetchval(WRITE) for _ in range(4)), return_exceptions=True)
            assert all(map(is_transient, refusals))
        proxy.target = primary.port
        assert await asyncio.gather(*(written_at(pool) for _ in range(8))) == [primary.port] * 8


async def test_a_start_waits_for_a_failover_to_end_but_not_for_ever(address, primary, standby):
    async with address(standby) as (proxy, url):
        with pytest.raises(CannotStart, match="standby"):
            async with connect(f"{url}&connect_timeout=1"):
                pass
        asyncio.get_running_loop().call_later(0.3, setattr, proxy, "target", primary.port)
        async with connect(url) as pool:
            assert await written_at(pool) == primary.port


async def test_a_connection_that_turns_read_only_is_dropped(address, primary):
    async with address(primary) as (_, url), connect(url) as pool:
        await pool.execute("SET default_transaction_read_only = on")
        assert await written_at(pool) == primary.port


@pytest.mark.parametrize("form", ["{hosts}/postgres?", "/postgres?host={names}&port={ports}&"])
async def test_of_several_hosts_the_primary_is_found_past_a_silent_one(primary, standby, form):
    async with proxy_to(primary.port) as silent:
        silent.swallows_new = True
        ports = [str(each.port) for each in (silent, standby, primary)]
        hosts = ",".join(f"127.0.0.1:{port}" for port in ports)
        place = form.format(hosts=hosts, names=",".join(["127.0.0.1"] * 3), ports=",".join(ports))
        async with connect(f"postgresql://veche@{place}connect_timeout=1") as pool:
            assert await written_at(pool) == primary.port


@pytest.mark.parametrize("new_connections", ["work", "are silent too"])
async def test_a_statement_on_a_silent_connection_ends_in_an_outage(address, primary, new_connections):
    async with address(primary) as (proxy, url), connect(url, patience_seconds=0.4) as pool:
        proxy.silence()
        proxy.swallows_new = new_connections != "work"
        statement = asyncio.ensure_future(pool.fetchval(WRITE))
        await until(statement.done)
        assert isinstance(statement.exception(), asyncpg.ConnectionDoesNotExistError)
        proxy.swallows_new = False
        proxy.cut()
        assert await written_at(pool) == primary.port


async def test_a_host_that_went_silent_is_tried_last(primary):
    async with proxy_to(primary.port) as first:
        url = f"postgresql://veche@127.0.0.1:{first.port},127.0.0.1:{primary.port}/postgres?connect_timeout=3600"
        async with connect(url, patience_seconds=0.4) as pool:
            first.silence()
            first.swallows_new = True
            assert await written_at(pool) == primary.port


async def test_a_long_statement_on_a_live_server_runs_to_its_end(address, primary):
    async with address(primary) as (_, url), connect(url, patience_seconds=1) as pool:
        assert await pool.fetchval("SELECT 7 FROM pg_sleep(2.5)") == 7


async def test_a_transaction_cannot_idle_for_ever(address, primary):
    async with address(primary) as (_, url), connect(url) as pool, pool.acquire() as session, session.transaction():
        assert await session.fetchval("SHOW idle_in_transaction_session_timeout") == "30s"
        assert await session.fetchval("SHOW jit") == "off"


async def test_only_a_direct_connection_keeps_prepared_statements(address, primary, request):
    async with address(primary) as (_, url), connect(url) as pool:
        kept = await pool.fetchval("SELECT count(*) FROM pg_prepared_statements WHERE name <> $1", "")
    assert bool(kept) == (request.node.callspec.id == "direct")


@pytest.mark.parametrize(("given", "idle_seconds"), [("", 10), ("&keepalives=1&keepalives_idle=45", 45)])
async def test_connections_have_keepalives(primary, given, idle_seconds):
    async with connect(primary.url + given) as pool, pool.acquire() as session:
        connection = session._transport.get_extra_info("socket")
        assert connection.getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE)
        assert connection.getsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPIDLE) == idle_seconds


async def test_libpq_s_parameters_work_or_are_named(address, primary):
    async with address(primary) as (_, url):
        usual = "connect_timeout=5&keepalives=0&channel_binding=prefer&gssencmode=disable&application_name=shop"
        async with connect(f"{url}&{usual}&tcp_user_timeout=9000&client_encoding=utf8") as pool:
            assert await written_at(pool) == primary.port
        for given in ("channel_binding=require", "pgbouncer=true", "target_session_attrs=standby", "keepalives=yes"):
            with pytest.raises(CannotStart, match=f"(?i)(?=.*{given.split('=')[0]}).*(remove|whole number)"):
                async with connect(f"{url}&{given}"):
                    pass


async def test_session_mode_works_too(primary, tmp_path):
    with pgbouncer(tmp_path / "pgbouncer", "127.0.0.1", primary.port, pool_mode="session") as port:
        async with connect(url_at(port)) as pool:
            assert await written_at(pool) == primary.port
