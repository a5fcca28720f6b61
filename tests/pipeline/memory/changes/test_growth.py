"""What a change reads does not grow with the table."""

import json

from tests.pipeline.memory.changes.table import person
from veche_pipeline.memory.changes import rivals
from veche_pipeline.memory.store import log

ROWS, CHANGED = 3000, 100


async def test_looking_for_children_and_rivals_reads_a_few_pages_for_each_row(table):
    table.use(user="code")
    for level in (1, 2):
        await table.apply(*(table.event("u", person(f"e{number}", level)) for number in range(ROWS)))
    unknown = [f"x{number}" for number in range(CHANGED)]

    for statement in (log.SQL["children"], rivals.SQL["naming"]):
        explained = f"EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) {statement}"
        plan = json.loads(await table.world.pool.fetchval(explained, "acme", unknown))[0]["Plan"]
        assert passed_over(plan) == 0
        assert plan["Shared Hit Blocks"] + plan["Shared Read Blocks"] < 5 * CHANGED


def passed_over(plan):
    return plan.get("Rows Removed by Filter", 0) + sum(map(passed_over, plan.get("Plans", ())))
