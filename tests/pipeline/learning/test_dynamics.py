import json

import pytest

from tests.support.office import open_office, team_of
from tests.support.samples import question
from veche_consumers.cli.teams.dynamics import dynamics
from veche_pipeline.learning.dynamics import LessonSummary, path_convergence, specialisation
from veche_schemas.errors import CannotStart


def lessons(*work):
    return [LessonSummary(n, "acme", type_, True, [agent], [], [], 0, False) for n, (type_, agent) in enumerate(work)]


@pytest.mark.parametrize(
    ("work", "convergence", "index"),
    [
        ([], 0, 0),
        (["xa", "xa", "yb", "yb"], 1, 1),
        (["xa", "xa", "ya", "ya"], 1, 0),
        (["xa", "xb", "ya", "yb"], 0, 0),
        (["xa", "xa", "xa", "xb", "yb", "yb", "yb", "ya"], 0.5, 0.1887),
    ],
)
def test_the_measures_run_from_0_to_1(work, convergence, index):
    assert path_convergence(lessons(*work)) == pytest.approx(convergence)
    assert specialisation(lessons(*work)) == pytest.approx(index, abs=1e-4)


async def test_the_report_has_its_plots_and_keeps_users_text_as_text(dsn, tmp_path, monkeypatch, capfd):
    monkeypatch.setenv("VECHE_POSTGRES", dsn)
    async with open_office(dsn, tmp_path, team_of()) as office:
        await office.remember("<script>$a$", "The depot opens at six.")
        for n in range(2):
            await office.answer(question(f"t{n}", type="<b>时间</b> $\\x$", route="team", documents=[]))
    report = tmp_path / "report.html"
    assert await dynamics(tenant="acme", output=report, json=True) == 0
    assert json.loads(capfd.readouterr().out)["path_convergence"] == 1
    page = report.read_text()
    assert page.count("<svg") == 4
    assert "&lt;script&gt;$a$" in page
    assert "<script" not in page
    assert "<b>" not in page
    with pytest.raises(CannotStart, match="nothing yet"):
        await dynamics(tenant="rival", output=report)
