"""What a change reads does not grow with the table."""

import json

import pytest

from tests.pipeline.memory.changes.table import person
from veche_pipeline.memory.changes import rivals
from veche_pipeline.memory.review import restoring
from veche_pipeline.memory.rules import clashes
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


@pytest.mark.parametrize("analysed", [False, True])
@pytest.mark.parametrize("names", [1, CHANGED])
async def test_looking_for_what_names_an_individual_reads_no_other_memory(table, names, analysed):
    table.use(user="code")
    await table.apply(*(table.event("u", person(f"e{number}", 1)) for number in range(ROWS)))
    pool, unknown = table.world.pool, [f"x{number}" for number in range(names)]
    if analysed:
        await pool.execute("ANALYZE memories")

    for statement, *more in (clashes.SQL["naming_elsewhere"], ["own"]), (restoring.SQL["naming"],):
        explained = f"EXPLAIN (ANALYZE, FORMAT JSON) {statement}"
        assert passed_over(json.loads(await pool.fetchval(explained, "acme", unknown, *more))[0]["Plan"]) == 0


def passed_over(plan):
    return plan.get("Rows Removed by Filter", 0) + sum(map(passed_over, plan.get("Plans", ())))
