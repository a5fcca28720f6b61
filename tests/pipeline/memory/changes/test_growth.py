"""What a change reads does not grow with the table."""

import json

from tests.pipeline.memory.changes.table import person
from veche_pipeline.memory.store.log import SQL

ROWS, CHANGED = 3000, 100


async def test_looking_for_what_derives_from_rows_reads_a_few_pages_for_each(table):
    await table.apply(*(table.event("r", person(f"e{number}", 1)) for number in range(ROWS)))
    receipts = await table.apply(*(table.event("u", person(f"e{number}", 2)) for number in range(ROWS)))
    ids = [receipt.id for receipt in receipts[:CHANGED]]

    explained = await table.world.pool.fetchval(
        f"EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) {SQL['children']}", "acme", ids
    )

    plan = json.loads(explained)[0]["Plan"]
    assert passed_over(plan) == 0
    assert plan["Shared Hit Blocks"] + plan["Shared Read Blocks"] < 5 * CHANGED


def passed_over(plan):
    return plan.get("Rows Removed by Filter", 0) + sum(map(passed_over, plan.get("Plans", ())))
