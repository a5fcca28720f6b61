"""An owner sets the database up, and workers use it with data rights only."""

import asyncio
import os

import asyncpg
import pytest

from tests.support.deployment import until, veche
from tests.support.pooler import WORKER_ROLE
from veche_consumers.database import open_database
from veche_consumers.diagnosis.stores import check_postgres
from veche_consumers.settings import Settings
from veche_pipeline.database import migrate as migrations
from veche_pipeline.database.pool import connect
from veche_pipeline.database.rights import grant_data_rights
from veche_schemas.errors import CannotStart


async def refused(dsn):
    with pytest.raises(CannotStart, match="veche setup --grant"):
        async with open_database(Settings(postgres=dsn)):
            pass


def add_migration(monkeypatch, folder, statement):
    (folder / "9999_later.sql").write_text(statement)
    monkeypatch.setattr(migrations, "MIGRATIONS", [*migrations.MIGRATIONS, folder / "9999_later.sql"])


async def test_setup_grants_the_use_of_the_tables_and_no_more(owner_dsn, pooled_dsn):
    await refused(pooled_dsn)
    done = veche("setup", "--grant", WORKER_ROLE, env=os.environ | {"VECHE_POSTGRES": owner_dsn})
    assert f"{WORKER_ROLE} may read and write" in done.stdout, done.stderr
    assert "behind a connection pooler" in await check_postgres(Settings(postgres=pooled_dsn))
    async with open_database(Settings(postgres=pooled_dsn)) as pool:
        await pool.execute("DELETE FROM tasks")
        for statement in ("DROP TABLE journal", "TRUNCATE tasks", "CREATE TABLE mine ()", "DELETE FROM migrations"):
            with pytest.raises(asyncpg.InsufficientPrivilegeError):
                await pool.execute(statement)
        with pytest.raises(CannotStart, match="owner"):
            await grant_data_rights(pool, WORKER_ROLE)


async def test_a_later_migration_waits_for_the_owner_and_needs_no_new_grant(
    owner_dsn, pooled_dsn, tmp_path, monkeypatch
):
    async with open_database(Settings(postgres=owner_dsn)) as owner:
        await refused(pooled_dsn)
        with pytest.raises(CannotStart, match="no role named nobody"):
            await grant_data_rights(owner, "nobody")
        await grant_data_rights(owner, WORKER_ROLE)
        add_migration(monkeypatch, tmp_path, "CREATE TABLE later (number serial)")
        await refused(pooled_dsn)
        await migrations.migrate(owner)
        async with open_database(Settings(postgres=pooled_dsn)) as pool:
            await pool.execute("INSERT INTO later DEFAULT VALUES")
        await owner.execute(f'REVOKE DELETE ON later FROM "{WORKER_ROLE}"')
    with pytest.raises(CannotStart, match="may not read and write later"):
        await check_postgres(Settings(postgres=pooled_dsn))


async def test_a_migration_that_waits_for_a_table_lets_workers_past(owner_dsn, tmp_path, monkeypatch):
    async with connect(owner_dsn) as pool:
        await migrations.migrate(pool)
        add_migration(monkeypatch, tmp_path, "ALTER TABLE tasks ADD later integer")
        async with pool.acquire() as backup, backup.transaction():
            await backup.execute("SELECT FROM tasks")
            migrating = asyncio.create_task(migrations.migrate(pool))
            await until(lambda: pool.fetchval("SELECT count(*) FROM pg_locks WHERE NOT granted"))
            assert await asyncio.wait_for(pool.fetchval("SELECT count(*) FROM tasks"), 20) == 0
        assert await migrating == ["9999_later"]
