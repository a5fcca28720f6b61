import pytest

from benchmarks.learning.experiment import calls, experiment, recovery, success
from tests.support.office import agent_of, open_office, team_of
from tests.support.postgres import create_database
from tests.support.samples import question
from tests.support.scripted_model import refusal
from veche_consumers.settings import Settings
from veche_pipeline.learning.niches import Record, in_order, reputations, rivals
from veche_schemas.v1.learning_pb2 import Advice


def first(config, records, task_id):
    config = team_of(config).config
    advice = Advice(reputations=reputations(question(task_id), rivals(config), records))
    return in_order(config.agents_of("specialist"), advice)[0].name


def test_a_failing_agent_loses_most_of_the_work_and_the_tasks_key_decides_the_rest():
    records = {"a": Record(1, 3), "b": Record(6, 2)}
    chosen = [first("agents: {a: , b: }", records, f"t{n}") for n in range(200)]
    assert 160 < chosen.count("b") < 200
    assert chosen == [first("agents: {a: , b: }", records, f"t{n}") for n in range(200)]


@pytest.mark.parametrize(
    ("config", "records"),
    [
        ("agents: {a: , b: }", {}),
        ("agents: {a: {rank: 1}, b: }", {"a": Record(0, 50)}),
        ("agents: {a: {reads: {kinds: [fact]}}, b: }", {"a": Record(0, 50)}),
        ("agents: {a: , b: {duty: 'Any secrets?'}}", {"a": Record(0, 50)}),
    ],
)
def test_reputation_overrides_no_clean_record_rank_clearance_or_duty(config, records):
    assert {first(config, records | {"b": Record(50, 0)}, f"t{n}") for n in range(50)} == {"a"}


async def test_work_moves_to_the_colleague_who_mended_it_for_that_type_and_tenant_alone(dsn, tmp_path):
    def script(call):
        return {"claims": []} if call.role == "specialist" and agent_of(call) != "c" else None

    async def asked(name, **fields):
        del office.model.calls[:]
        await office.answer(question(name, **{"type": "hours", "route": "team"} | fields))
        return [agent_of(call) for call in office.model.calls_of("specialist")]

    async with open_office(dsn, tmp_path, team_of("agents: {a: , b: , c: }"), script) as office:
        paths = [await asked(f"t{n}") for n in range(12)]
        assert paths[0] == ["a", "b", "c"]
        assert paths[6:].count(["c"]) >= 5
        assert await asked("other-type", type="prices") == ["a", "b", "c"]
        assert "earlier_tasks_of_this_type" not in office.model.calls_of("specialist")[-1].data
        await asked("helped", type="prices", documents=[{"text": "Parking is free."}])
        assert "c: When does the depot open?" in str(office.model.calls_of("specialist")[-1].data)
        assert await asked("other-tenant", tenant="rival") == ["a", "b", "c"]
        assert [(await office.replay(f"t{n}")).identical for n in range(12)] == [True] * 12


async def test_a_role_other_than_the_specialist_learns_whom_to_ask_first(dsn, tmp_path):
    team = team_of("{route: team, agents: {shaky: {role: synthesis}, sound: {role: synthesis}}}")
    async with open_office(
        dsn, tmp_path, team, lambda call: refusal(400) if agent_of(call) == "shaky" else None
    ) as office:
        for n in range(10):
            await office.answer(question(f"t{n}", type="hours"))
        consulted = [[*(await office.trace(f"t{n}")).steps[-2].outcome.consulted] for n in (0, 9)]
    assert consulted == [["shaky", "sound"], ["sound"]]


async def test_a_short_run_of_the_experiment_shows_learning_and_recovery(postgres_server, tmp_path):
    runs = {}
    for learning, tasks in ((True, 640), (False, 160)):
        settings = Settings(postgres=await create_database(postgres_server), data=tmp_path / str(learning))
        runs[learning] = await experiment(settings, tasks=tasks, seed=1, learning=learning)
    settled = runs[True][160:320]
    assert 1 - success(settled) < (1 - success(runs[False])) / 2
    assert calls(settled) < calls(runs[False]) - 0.5
    assert not any(trial.breaks_the_rule for trial in runs[True])
    assert recovery(runs[True]) <= 300
