"""`veche tasks`."""

from tests.support.office import edited, open_office
from tests.support.two_teams import case, small_team
from veche_consumers.cli.decide.tasks import tasks


async def test_an_escalation_without_a_question_or_an_output_shows_its_reason(dsn, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("VECHE_POSTGRES", dsn)
    team = small_team("desk", rules='large: amount(?c, ?a) ^ ?a > 100 -> escalate(?c, "a manager must see it")')
    async with open_office(
        dsn, tmp_path, edited(team, "team.yaml", ", default: refer", ""), with_model=False
    ) as office:
        await office.answer(case("c", 500))
    await tasks(tenant="acme")
    assert "escalated a manager must see it" in " ".join(capsys.readouterr().out.split())
