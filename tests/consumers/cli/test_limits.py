"""`veche usage` and `veche limits`."""

import json

import pytest

from tests.support.office import open_office
from tests.support.samples import question, ticket
from veche_consumers.cli.operate.limits import lift, list_limits, set_limits
from veche_consumers.cli.operate.usage import usage
from veche_pipeline.teams.team import load_team
from veche_schemas.errors import CannotStart


@pytest.fixture(autouse=True)
def _database(dsn, monkeypatch):
    monkeypatch.setenv("VECHE_POSTGRES", dsn)


async def test_setting_or_lifting_one_limit_keeps_the_others(capsys):
    await set_limits("acme", cost=200, per="day", json=True)
    await set_limits("acme", tasks_per_second=5, json=True)
    await lift("acme", spending=True, json=True)
    _, both, left = map(json.loads, capsys.readouterr().out.splitlines())
    assert (both["cost"], both["per"], both["tasks_per_second"]) == (200, "PERIOD_DAY", 5)
    assert (left.get("cost"), left["tasks_per_second"]) == (None, 5)
    await lift("acme")
    await list_limits()
    assert "No tenant has limits" in capsys.readouterr().out


async def test_usage_is_shown_by_tenant_and_a_cost_limit_without_prices_is_pointed_out(dsn, tmp_path, capsys):
    async with open_office(dsn, tmp_path, load_team("support")) as office:
        await office.answer(question())
        await office.answer(ticket(tenant="globex"))
    await usage()
    rows = [line.split()[:3] for line in capsys.readouterr().out.splitlines()[2:]]
    assert [rows[0], rows[1], rows[2][:2]] == [["acme", "default", "1"], ["globex", "default", "1"], ["All", "2"]]
    await set_limits("acme", cost=10)
    assert "have cost nothing" in capsys.readouterr().err


async def test_lifting_a_limit_that_is_not_set_is_refused():
    await set_limits("acme", cost=200)
    with pytest.raises(CannotStart, match="acne has no limits"):
        await lift("acne")
    with pytest.raises(CannotStart, match="acme has no limit on its rate"):
        await lift("acme", rate=True)
