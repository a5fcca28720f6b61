"""A second team from its activation to its retirement, and a candidate for it from `whatif` to its promotion."""

import json

import pytest

from tests.support.office import open_office
from tests.support.two_teams import case, small_team, team_folder
from veche_consumers.cli.teams.rollout import discard, promote, shadow
from veche_consumers.cli.teams.versions import activate, history, retire, rollback
from veche_consumers.cli.teams.whatif import whatif
from veche_pipeline.ledger import team_versions
from veche_schemas.errors import CannotStart


@pytest.fixture
async def office(dsn, tmp_path, monkeypatch):
    """The team `travel` pays up to 100. `office.candidate` would pay up to 500."""
    monkeypatch.setenv("VECHE_POSTGRES", dsn)
    monkeypatch.setenv("VECHE_DATA", str(tmp_path))
    monkeypatch.setattr(team_versions, "NOTICE_SECONDS", 0)
    async with open_office(dsn, tmp_path, small_team("desk"), with_model=False) as office:
        monkeypatch.setenv("PATH", "")  # Without Java, HermiT is left out.
        office.first = team_folder(tmp_path / "first", "travel")
        office.candidate = team_folder(tmp_path / "candidate", "travel", limit=500)
        assert await activate(office.first, name="travel", by="ines") == 0
        yield office


async def verdict(office, id, amount=300, **fields):
    result = await office.answer(case(id, amount, team="travel", **fields))
    return result.error.message or result.output["verdict"]


async def printed(capsys, command):
    capsys.readouterr()
    status = await command
    return status, [json.loads(line) for line in capsys.readouterr().out.splitlines()]


async def test_a_shadow_changes_no_result_until_it_is_promoted_and_rollback_undoes_that(office, capsys):
    await activate(office.candidate, name="travel", shadow=True)
    assert await verdict(office, "during") == "refer"
    _, (report,) = await printed(capsys, shadow(name="travel", json=True))
    (found,) = report["differences"]
    assert [found[side]["output"]["verdict"] for side in ("live", "shadow")] == ["refer", "pay"]

    await promote(name="travel", by="omar")
    assert await verdict(office, "after") == "pay"
    assert (await office.answer(case("other", 300))).output["verdict"] == "refer"
    with pytest.raises(CannotStart, match="has no shadow"):
        await promote(name="travel")
    await rollback(name="travel", by="ines")
    assert await verdict(office, "undone") == "refer"
    _, records = await printed(capsys, history(name="travel", json=True))
    assert [each["name"] for each in records] == ["first", "candidate", "first"]
    assert "omar" in records[1]["actor"]


async def test_a_discarded_shadow_leaves_the_version_in_force(office):
    with pytest.raises(CannotStart, match="already in force"):
        await activate(office.first, name="travel", shadow=True)
    await activate(office.candidate, name="travel", shadow=True)
    await discard(name="travel")
    assert await verdict(office, "after") == "refer"
    assert (await office.everything_stored())["shadow_runs"] == []


async def test_a_retired_team_takes_no_new_task_but_its_old_ones_replay(office):
    await verdict(office, "old")
    await retire(name="travel")
    assert "no team called 'travel'" in await verdict(office, "new")
    assert (await office.replay("old")).identical
    await rollback(name="travel")
    assert await verdict(office, "again") == "refer"
    with pytest.raises(CannotStart, match="cannot be retired"):
        await retire(name="default")


async def test_whatif_fails_a_job_if_any_tenants_decision_changes_or_nothing_was_compared(office, capsys):
    def run(folder, **options):
        return printed(capsys, whatif(folder, all_tenants=True, name="travel", json=True, **options))

    assert await run(office.first, fail_on_change=True) == (1, [])
    await verdict(office, "small", 50)
    await verdict(office, "large", tenant="globex")
    await office.answer(case("of-another-team", 300))
    assert await run(office.first, fail_on_change=True) == (0, [])
    status, changes = await run(office.candidate, fail_on_change=True)
    assert (status, [(each["tenant"], each["task_id"]) for each in changes]) == (1, [("globex", "large")])
    assert (await run(office.candidate))[0] == 0
