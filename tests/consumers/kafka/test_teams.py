"""One worker serves several teams, and decides for their shadows."""

from prometheus_client import REGISTRY

from tests.support.deployment import fetch, until
from tests.support.samples import question
from tests.support.two_teams import case, small_team, team_folder
from veche_schemas.v1.result_pb2 import STATUS_ANSWERED, STATUS_INVALID, Result


async def test_each_task_is_decided_by_the_team_that_it_names_and_counted_under_it(deployment, tmp_path):
    desk, trips = team_folder(tmp_path / "desk", "desk"), team_folder(tmp_path / "trips", "trips", limit=500)
    await deployment.set_up(team=desk, teams=f"trips={trips},library=research")
    async with deployment.worker() as worker, deployment.client() as client:
        assert (await client.submit(case("a", 300))).output["verdict"] == "refer"
        assert (await client.submit(case("b", 300, team="trips"))).output["verdict"] == "pay"
        asked = await client.submit(question("c", team="library", route="team"))
        assert (asked.status, asked.team, [*asked.output]) == (STATUS_ANSWERED, "library", [])
        unknown = await client.submit(case("d", 300, team="tripz"))
        assert (unknown.status, unknown.error.field) == (STATUS_INVALID, "team")
        assert "default, library, trips" in unknown.error.message
        _, scraped = await fetch(worker.metrics_port, "/metrics")
    assert 'veche_tasks_total{route="team",status="answered",team="library"} 1.0' in scraped
    assert "tripz" not in scraped


async def test_a_worker_compares_a_shadows_decisions_and_publishes_none_of_them(deployment, tmp_path):
    def differences():
        return REGISTRY.get_sample_value("veche_shadow_comparisons_total", {"team": "fares", "outcome": "different"})

    await deployment.set_up(teams=f"fares={team_folder(tmp_path / 'fares', 'fares')}")
    async with deployment.worker() as worker, deployment.client() as client:
        await worker.runtime.teams.store(candidate := small_team("fares", "fares", limit=500))
        await worker.runtime.shadows.start(candidate, actor="ines")
        await client.submit(case("during", 300, team="fares"))
        assert await until(differences) == 1
        await worker.runtime.shadows.promote("fares", actor="ines")
    # A restart with the same folder does not undo the promotion.
    async with deployment.worker(), deployment.client() as client:
        await client.submit(case("after", 300, team="fares"))
    published = await deployment.messages(deployment.topics.results, Result)
    assert {(each.task_id, each.output["verdict"]) for each in published} == {("during", "refer"), ("after", "pay")}
