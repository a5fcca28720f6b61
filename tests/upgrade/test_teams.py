"""The release's one team becomes the default, and further teams can join it."""

from tests.support.two_teams import case, team_folder
from tests.upgrade.stored import TENANT
from veche_consumers.embedded import Runner
from veche_consumers.runtime import open_runtime
from veche_pipeline.teams.team import load_team
from veche_schemas.v1.rules_pb2 import TRUTH_TRUE


async def test_the_releases_team_stays_the_default_beside_new_ones(upgraded, tmp_path):
    async with open_runtime(upgraded.settings()) as runtime:
        before = await runtime.teams.history()
        await runtime.teams.activate(load_team(team_folder(tmp_path / "travel", "travel")).serving("travel"))
        await runtime.teams.activate(load_team("support").serving("desk"))

        assert await runtime.teams.names() == ["default", "desk", "travel"]
        assert (await runtime.teams.history(), (await runtime.teams.current()).name) == (before, "parcels")
        assert [row["team"] for row in await runtime.pool.fetch("SELECT DISTINCT team FROM tasks")] == ["default"]
        # This is where a worker of the release looks for its team.
        latest = "SELECT version FROM team_activations ORDER BY position DESC LIMIT 1"
        assert await runtime.pool.fetchval(latest) == before[0].version

        trip = await Runner(runtime).answer(case("trip", 50, tenant=TENANT, team="travel"))
        assert (trip.output["verdict"], [*trip.caveats]) == ("pay", [])
        asking = case("vip", tenant=TENANT, team="desk", facts=[], ask=["VipCustomer(nordlicht)"])
        assert (await Runner(runtime).answer(asking)).conclusions[0].truth == TRUTH_TRUE
