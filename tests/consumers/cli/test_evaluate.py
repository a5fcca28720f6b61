import json

import pytest

from tests.support.scripted_model import scripted_model
from veche_consumers.cli.teams.compare import compare
from veche_consumers.cli.teams.evaluate import evaluate
from veche_consumers.embedded import Runner
from veche_consumers.runtime import open_runtime
from veche_consumers.settings import Settings
from veche_pipeline.teams.team import bundled_teams, team_folder
from veche_schemas.errors import CannotStart
from veche_schemas.records import read_records
from veche_schemas.v1.critique_pb2 import CONCERN_CONFLICT
from veche_schemas.v1.task_pb2 import Task


def write(path, *records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def printed(capsys):
    return [json.loads(line) for line in capsys.readouterr().out.splitlines()]


@pytest.mark.parametrize("team", bundled_teams())
async def test_a_bundled_team_meets_its_labels_without_a_model(team, capsys):
    assert await evaluate(team=team) == 0, capsys.readouterr().out


async def test_the_specialists_disagree_on_the_bridge_and_the_critic_sends_the_work_back(dsn, tmp_path):
    (task,) = (each for _, each in read_records(team_folder("research") / "tasks.jsonl", Task) if "bridge" in each.id)
    async with open_runtime(Settings(postgres=dsn, data=tmp_path, team="research")) as runtime:
        await Runner(runtime).answer(task)
        outcomes = await runtime.tasks.outcomes(task.tenant, task.id)
    first = next(outcome.critique for outcome in outcomes if outcome.HasField("critique"))
    assert CONCERN_CONFLICT in [objection.concern for objection in first.objections]
    assert {rework.agent for rework in first.rework if rework.intent == "rework"} == {"researcher", "checker"}


@pytest.mark.parametrize(("least", "status"), [(None, 1), (["50%", "status=1"], 0)])
async def test_the_exit_status_follows_the_thresholds(tmp_path, capsys, monkeypatch, least, status):
    monkeypatch.setenv("VECHE_DATA", str(tmp_path / "untouched"))
    tasks = [{"id": name, "tenant": "acme", "ask": [f"Flier({name})"]} for name in ("swift", "ostrich")]
    write(tmp_path / "labels.jsonl", *({"id": each["id"], "truths": [True]} for each in tasks))
    assert await evaluate(write(tmp_path / "tasks.jsonl", *tasks), least=least, json=True) == status
    _, ostrich, summary = printed(capsys)
    assert ostrich == {"id": "ostrich", "passed": False, "faults": ["concludes false"]}
    assert summary["scores"] == {"tasks": 0.5, "status": 1, "rules": 0.5}
    assert not (tmp_path / "untouched").exists()


@pytest.mark.parametrize(
    ("labels", "least", "message"),
    [
        ([{"id": "t2"}], None, "labels.jsonl:1: 0 tasks have the id"),
        ([{"id": "t1"}, {"id": "t1"}], None, "labels.jsonl:2: .* already has a label"),
        ([{"id": "t1", "include": ["x"]}], None, "labels.jsonl:1: include"),
        ([], None, "holds no labels"),
        ([{"id": "t1"}], ["90"], "from 0 to 1"),
        ([{"id": "t1"}], ["speed=1"], "the measures are"),
    ],
)
async def test_input_that_would_skew_the_score_stops_the_run(tmp_path, labels, least, message):
    write(tmp_path / "labels.jsonl", *labels)
    with pytest.raises(CannotStart, match=message):
        await evaluate(write(tmp_path / "tasks.jsonl", {"id": "t1", "tenant": "a", "question": "Why?"}), least=least)


async def test_compare_shows_what_selection_gains_and_keeps_to_scope_and_clearance(tmp_path, capsys, monkeypatch):
    memory = {"tenant": "acme", "kind": "fact", "source": "operator"}
    write(
        tmp_path / "memories.jsonl",
        memory | {"text": "The depot opens at six.", "key": "hours", "observed_at": "2020-01-01"},
        memory | {"text": "The depot opens at nine.", "key": "hours", "observed_at": "2021-01-01"},
        memory | {"text": "Kestrel has the depot key.", "user": "ben"},
        memory | {"text": "Mail the depot at kestrel@example.org."},
        *(memory | {"text": f"Invoice {number} was paid by bank transfer."} for number in range(20)),
    )
    write(tmp_path / "labels.jsonl", {"id": "t1", "includes": "nine", "excludes": "six"})
    tasks = write(tmp_path / "tasks.jsonl", {"id": "t1", "tenant": "acme", "question": "When does the depot open?"})
    async with scripted_model() as model:
        monkeypatch.setenv("VECHE_MODEL_URL", model.url)
        monkeypatch.setenv("VECHE_MODEL", "scripted")
        await compare(tasks, json=True)
    rows = {(row["agents"], row["memory"]): row for row in printed(capsys)}
    whole, selected = rows["one", "full history"], rows["one", "selected"]
    assert (whole["passed"], selected["passed"]) == (0, 1)
    assert whole["context_tokens"] > 5 * selected["context_tokens"]
    assert selected["model_tokens"] < min(whole["model_tokens"], rows["team", "selected"]["model_tokens"])
    assert "kestrel" not in str([call.body for call in model.calls]).lower()
