import asyncio

import pytest

from veche_pipeline.core.batching import Batcher
from veche_pipeline.database.group_commit import GroupCommit
from veche_pipeline.database.migrate import MIGRATIONS, migrate
from veche_pipeline.database.pool import connect


async def test_concurrent_calls_share_a_batch_and_a_cancelled_one_harms_no_other():
    batches = []

    async def double(numbers):
        batches.append(numbers)
        return [2 * number for number in numbers]

    batcher = Batcher(double, most=3)
    calls = [asyncio.create_task(batcher(number)) for number in range(5)]
    await asyncio.sleep(0)
    calls.pop(1).cancel()
    assert await asyncio.gather(*calls) == [0, 4, 6, 8]
    assert batches == [[0, 2], [3, 4]]


async def test_a_bad_row_fails_alone_and_the_rest_share_a_transaction(pool):
    await pool.execute("CREATE TABLE notes (tenant text, id text)")
    insert = GroupCommit(pool, "INSERT INTO notes VALUES ($1, $2) RETURNING id, pg_current_xact_id() AS commit")

    rows = await asyncio.gather(*(insert("acme", name) for name in "cba"))
    assert ([row["id"] for row in rows], len({row["commit"] for row in rows})) == (["c", "b", "a"], 1)

    good, bad, other = await asyncio.gather(*(insert("acme", name) for name in "x\0y"), return_exceptions=True)
    assert (good["id"], other["id"]) == ("x", "y")
    with pytest.raises(Exception, match="0x00"):
        raise bad
    assert await pool.fetchval("SELECT count(*) FROM notes") == 5


async def test_workers_that_start_together_migrate_once(dsn):
    async def start():
        async with connect(dsn) as pool:
            return await migrate(pool)

    assert sorted(await asyncio.gather(*(start() for _ in range(5)))) == [[]] * 4 + [[path.stem for path in MIGRATIONS]]
