import pytest

from tests.support.samples import question, task
from veche_consumers.embedded import Runner
from veche_consumers.runtime import open_runtime
from veche_consumers.settings import Settings
from veche_pipeline.flow.arrival import Arrival
from veche_pipeline.ledger import team_versions
from veche_pipeline.ledger.team_versions import TeamVersions
from veche_pipeline.teams.team import Team
from veche_schemas.errors import CannotStart

ONTOLOGY = b"""@prefix : <http://example.org/desk#> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
:Ticket a owl:Class . :level a owl:DatatypeProperty . :t a :Ticket ."""


def team(level, **files):
    rules = f"Ticket(?t) -> level(?t, {level})".encode()
    return Team.from_files("desk", {"desk.ttl": ONTOLOGY, "rules.swrl": rules} | files)


@pytest.fixture
async def worker(dsn, tmp_path, monkeypatch):
    monkeypatch.setattr(team_versions, "NOTICE_SECONDS", 0)
    async with open_runtime(Settings(postgres=dsn, data=tmp_path), team=team(1), deploy=True) as runtime:
        yield runtime


async def level(worker, id):
    return (await Runner(worker).answer(task(id=id, ask=["level(t, ?n)"]))).conclusions[0].answers[0].bindings["n"]


async def test_new_rules_reach_a_running_worker_and_a_running_task_keeps_its_version(worker):
    running = await worker.acceptor.accept(Arrival(question(ask=["level(t, ?n)"]), worker.clock()))
    await TeamVersions(worker.pool, team(2), pinned=False).activate(team(2))

    assert await level(worker, "new") == "2"
    await Runner(worker).carry(running)
    result = await worker.tasks.result("acme", "t1")
    assert (result.team_version, result.conclusions[0].answers[0].bindings["n"]) == (team(1).version, "1")


async def test_each_rollback_goes_one_version_further_back(worker):
    for number in (2, 3):
        await worker.teams.activate(team(number))
    for expected in ("2", "1"):
        await worker.teams.roll_back()
        assert await level(worker, expected) == expected
    with pytest.raises(CannotStart, match="no earlier"):
        await worker.teams.roll_back()


async def test_a_restart_undoes_no_activation_but_a_new_deployment_takes_over(worker):
    await worker.teams.activate(team(2))
    await worker.teams.deploy(team(1))
    assert await level(worker, "restart") == "2"
    await worker.teams.deploy(team(3))
    assert await level(worker, "upgrade") == "3"


async def test_a_team_given_for_one_run_is_not_activated(worker):
    async with open_runtime(worker.settings, team=team(2)) as run:
        assert (await level(run, "run"), await level(worker, "worker")) == ("2", "1")
