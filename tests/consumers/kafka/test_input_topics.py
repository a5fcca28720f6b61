"""The operator decides which topics inputs use, and an input that cannot run stops no other."""

import json

import pytest

from tests.support.deployment import fetch, until
from tests.support.inputs import claim
from veche_consumers.diagnosis.inputs import check_inputs
from veche_consumers.kafka.input_names import InputName
from veche_consumers.kafka.inputs.allowed import AllowedTopics
from veche_consumers.settings import Settings
from veche_pipeline.teams.inputs.config import InputConfig
from veche_schemas.errors import CannotStart

OTHER = InputName("other", "claims")


async def test_an_activated_team_reads_no_topic_that_the_workers_own_teams_do_not(expenses):
    await expenses.create("payroll")
    await expenses.send("payroll", claim("secret"))
    folder = expenses.folder("other", topic=expenses.topic("payroll"))
    async with expenses.worker() as worker:
        await until(lambda: worker.inputs.readers)
        activation = await expenses.deployment.command("team", "activate", folder, "--name", "other")
        await until(lambda: worker.inputs.problems)
        await expenses.send("claims", claim("a"))
        assert await expenses.decisions(1) == {"a": "pay"}
        assert OTHER not in worker.inputs.readers
        assert f'veche_consumer_stalled{{role="{OTHER}"}} 1' in (await fetch(worker.metrics_port, "/metrics"))[1]
    assert f"Workers do not read {OTHER}. It may not read {expenses.topic('payroll')}." in activation.stderr
    with pytest.raises(CannotStart, match="VECHE_INPUT_TOPICS"):
        await check_inputs(expenses.deployment.settings(team=None))


async def test_a_listed_topic_is_read_from_when_it_exists_until_its_team_is_retired(expenses):
    expenses.deployment.options |= {"input_topics": expenses.topic("*")}
    async with expenses.worker() as worker:
        await expenses.activate(worker, name="other", topic=expenses.topic("late"), others=())
        assert "has no topic" in (await until(lambda: worker.inputs.problems))[OTHER]
        await expenses.create("late")
        await expenses.send("late", claim("a"))
        assert json.loads((await expenses.records(1))[0].value)["team"] == "other"
        await worker.runtime.teams.retire("other")
        await until(lambda: OTHER not in worker.inputs.readers)


@pytest.mark.parametrize(
    ("inputs", "refused"),
    [
        ({"a": ("in", "out")}, {}),
        ({"a": ("veche.results", "out"), "b": ("in", "veche.memory.commands")}, {"a": "own topics", "b": "own topics"}),
        ({"a": ("veche.role.critic", None), "b": ("__consumer_offsets", None)}, {"a": "own topics", "b": "own topics"}),
        ({"a": ("in", "on"), "b": ("on", "in"), "c": ("other", "in")}, {"a": "for ever", "b": "for ever"}),
    ],
)
def test_no_list_allows_veches_own_topics_or_replies_that_come_back_as_events(inputs, refused):
    configs = {
        InputName("default", name): InputConfig(topic=topic, results=results, tenant="acme", id="id")
        for name, (topic, results) in inputs.items()
    }
    found = {name.input: why for name, why in AllowedTopics(Settings(), ["*"], ["*"]).refusals(configs).items()}
    assert found.keys() == refused.keys()
    assert all(refused[name] in why for name, why in found.items())
