"""A shadow decides beside the version in force, changes nothing, and keeps nothing that erasure or retention takes."""

import pytest

from tests.support.office import open_office, team_of
from tests.support.samples import question
from tests.support.two_teams import case, small_team, value
from veche_pipeline.sandbox.whatif import Skipped

SENIOR = 'senior: by(?c, ?p) ^ grade(?p, ?g) ^ ?g > 5 -> verdict(?c, "pay")\n'


@pytest.fixture
async def office(dsn, tmp_path):
    async with open_office(dsn, tmp_path, small_team("desk"), with_model=False) as office:
        yield office


async def start(office, team, **options):
    await office.runtime.teams.store(team)
    await office.runtime.shadows.start(team, actor="ines", **options)


async def compared(office):
    await office.runtime.shadowing.run(paced=False)
    return (await office.runtime.shadows.summaries())["default"]


async def differing(office):
    await compared(office)
    return [each.task_id for each in await office.runtime.shadows.differences("", tenant=None, most=10)]


def by_ana(id, amount):
    task = case(id, amount)
    task.facts.add(subject=id, predicate="by", object="ana")
    return task


async def test_a_shadow_gets_its_teams_new_tasks_and_stores_only_its_comparisons(office):
    await office.runtime.teams.activate(small_team("travel", "travel"))
    await office.answer(case("before", 300))
    remembering = "remember: ['amount(?task, ?a) -> grade(?task, ?a)']"
    await start(office, small_team("desk", limit=500, config=remembering))
    for task in (case("small", 50), case("large", 300), case("trip", 300, team="travel")):
        result = await office.answer(task)
        assert result.output["verdict"] == ("pay" if task.id == "small" else "refer")

    before = await office.everything_stored()
    summary = await compared(office)
    after = await office.everything_stored()
    assert (summary.same, summary.different, summary.skipped, summary.waiting) == (1, 1, 0, 0)
    assert [table for table in before if before[table] != after[table]] == ["shadow_runs"]
    assert await differing(office) == ["large"]


async def test_a_shadow_that_comes_late_reads_memory_as_the_task_did(office):
    await start(office, small_team("desk", rules=SENIOR))
    await office.answer(by_ana("junior", 300))
    await office.remember("grade", "Ana was promoted", facts=[value("ana", "grade", 7)])
    await office.answer(by_ana("senior", 300))
    assert await differing(office) == ["senior"]


async def test_a_new_shadow_starts_from_nothing(office):
    await start(office, small_team("desk", limit=500))
    await office.answer(case("large", 300))
    assert await differing(office) == ["large"]
    await start(office, small_team("desk", limit=600))
    assert (await office.everything_stored())["shadow_runs"] == []


async def test_erasing_a_user_takes_the_shadows_results_for_their_tasks(office):
    await start(office, small_team("desk", limit=500))
    for user in ("ana", "ben"):
        await office.answer(case(f"of-{user}", 300, user=user))
    assert await differing(office) == ["of-ben", "of-ana"]
    await office.command(erase={"user": "ana"})
    (left,) = (await office.everything_stored())["shadow_runs"]
    assert "of-ben" in left


@pytest.mark.parametrize("is_compared_first", [True, False])
async def test_erasing_a_memory_that_only_the_shadow_used_takes_its_result(office, is_compared_first):
    await office.remember("grade", "Promoted in Quillon", facts=[value("ana", "grade", 7)])
    await start(office, small_team("desk", rules=SENIOR))
    await office.answer(by_ana("senior", 300))
    if is_compared_first:
        assert await differing(office) == ["senior"]
    await office.command(erase={"memory_id": "grade"})
    assert await differing(office) == []
    assert await office.runtime.pool.fetchval("SELECT count(result) FROM shadow_runs") == 0
    assert (await office.trace("senior")).result.output["verdict"] == "refer"


async def test_a_comparison_ends_with_its_tasks_retention(office):
    await start(office, small_team("desk", limit=500))
    await office.answer(case("large", 300))
    assert await differing(office) == ["large"]
    office.clock.advance(days=office.runtime.settings.retention_days + 1)
    await office.runtime.sweeper.prune()
    assert (await office.everything_stored())["shadow_runs"] == []


@pytest.mark.parametrize(
    ("config", "model_calls", "outcome"),
    [
        ("description: The same agents.", False, "same"),
        ("agents: {specialist: {objective: Be terse.}}", False, "skipped"),
        ("agents: {specialist: {objective: Be terse.}}", True, "same"),
    ],
)
async def test_a_shadow_reuses_replies_and_asks_the_model_only_if_allowed(dsn, tmp_path, config, model_calls, outcome):
    async with open_office(dsn, tmp_path, team_of()) as office:
        await start(office, team_of(config), model_calls=model_calls)
        await office.answer(question())
        live_calls = len(office.model.calls)
        summary = await compared(office)
        assert live_calls
        assert (len(office.model.calls) > live_calls) == model_calls
    assert getattr(summary, outcome) == 1
    assert [*summary.skipped_since] == [Skipped.UNANSWERED.value] * (outcome == "skipped")
