"""Today's write policy, erasure and screening, on memories that release 613919a stored."""

import pytest

from tests.pipeline.memory.world import open_world
from tests.support.postgres import create_database
from tests.upgrade.stored import RELEASE, TENANT, tables_holding
from veche_pipeline.access.screening import screen
from veche_pipeline.core.callers import Caller
from veche_pipeline.database.migrate import MIGRATIONS
from veche_pipeline.database.pool import connect
from veche_pipeline.memory.store.history import History


@pytest.fixture(params=["migrated", "imported"])
async def released(request, upgraded, postgres_server):
    if request.param == "imported":
        upgraded.dsn = await create_database(postgres_server)
        await upgraded.printed("memory", "import", RELEASE / "export.jsonl")
    return upgraded


async def test_an_old_replacement_is_undone_and_an_old_value_erased_with_its_successor(released):
    (event,) = await released.printed("memory", "retract", "hours-2", "--tenant", TENANT)
    assert [each["id"] for each in event["receipts"] if each["status"] == "MEMORY_STATUS_ACTIVE"] == ["hours"]
    # The release took "Home-City" and "home-city" for one key.
    await released.printed("memory", "forget", "--tenant", TENANT, "--id", "lisbon", "--yes")
    assert await tables_holding(released.dsn, ["in Berlin", "in Lisbon"]) == []


async def test_an_old_reason_is_screened(upgraded):
    async with connect(upgraded.dsn) as pool:
        memory = await History(pool).memory(TENANT, "berlin")
        assert (memory.standing.reason, [*memory.standing.mentions]) == ("Replaced by `lisbon`.", [])
        await screen(pool, Caller(TENANT, user="bo"), changes=[memory.standing])
    assert memory.standing.reason == "Replaced by a memory that this key cannot see."


@pytest.mark.parametrize("id_", ["a`b", "größe\\7", "Replaced by `x`", "n" * 190])
async def test_the_migration_finds_any_id_in_a_reason(pool, tmp_path, id_):
    async with open_world(pool, tmp_path) as world:
        await world.add(f"{id_}-old", "One.", key="k")
        await world.add(id_, "Two.", key="k")
    await pool.execute("ALTER TABLE memories DROP COLUMN superseded_by")
    await pool.execute(next(path for path in MIGRATIONS if path.stem.endswith("superseded_by")).read_text())
    assert await pool.fetchval("SELECT superseded_by FROM memories WHERE status = 4") == id_


async def test_the_erasures_of_the_release_are_listed_with_what_it_kept_of_them(upgraded):
    of_zoe, of_a_memory = await upgraded.printed("memory", "erasures", "--tenant", TENANT)
    assert (of_zoe["target"], of_zoe["receipt"]["memories"]) == ({"user": "zoe"}, 3)
    assert ("target" in of_a_memory, of_a_memory["receipt"]["memories"]) == (False, 1)
