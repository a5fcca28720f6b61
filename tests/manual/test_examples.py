"""The examples that need no more than a database and Kafka. Those of deploy.md and backup.md are in tests/deploy."""

import asyncio
import json
import subprocess
import sys

import pytest

from tests.deploy.servers import healthy, running
from tests.manual.pages import bash, edited, example, examples, shell
from tests.support.deployment import veche
from tests.support.mcp_server import KEY, warehouse_server
from tests.support.outside import program
from tests.support.samples import question
from tests.support.scripted_model import scripted_model
from tools.ports import free_port
from veche_pipeline.learning.niches import are_peers
from veche_pipeline.teams.team import load_team
from veche_schemas.json_form import to_json


@pytest.mark.parametrize(
    ("page", "holding", "changes", "shown"),
    [
        ("README.md", "veche init", {}, example("README.md", "text").splitlines()[4].strip("│ ")),
        # Nobody is there to confirm an erasure.
        ("docs/reference/memory.md", "memory select", {"memory forget": "memory forget --yes"}, "Ana lives in Berlin."),
        ("docs/reference/search.md", "veche tasks", {"veche run": "veche run >&2"}, "ticket-102"),
        ("docs/guides/audit.md", "veche audit", {"> audit.csv": ""}, '"task","ticket-102"'),
        ("docs/reference/roles.md", "veche verify", {}, "contradicted"),
        ("docs/guides/several-teams.md", "--name", {}, "decision = pay"),
    ],
    ids=["readme", "memory", "search", "audit", "roles", "teams"],
)
def test_a_shell_example_runs(tmp_path, environment, page, holding, changes, shown):
    assert shown in shell(edited(example(page, "sh", holding), changes), cwd=tmp_path, env=environment)


def test_the_guide_to_decisions_shows_the_bundled_team_as_it_is(tmp_path, environment):
    page = "docs/guides/decisions.md"
    printed = shell(example(page, "sh"), cwd=tmp_path, env=environment)
    rules, *sentences = examples(page, "text")
    assert not [sentence for sentence in sentences if sentence.strip() not in printed]
    copied = "".join(path.read_text() for path in (tmp_path / "claims").iterdir())
    assert not [line for line in [*rules.splitlines(), example(page, "json").strip()] if line not in copied]
    (tmp_path / "claims/rule-tests.yaml").write_text(example(page, "yaml"))
    assert "Rule tests run: 1." in shell("veche team check claims", cwd=tmp_path, env=environment)


def test_the_guide_to_rollouts_finds_one_change_in_the_past_and_one_live(tmp_path, environment):
    page = "docs/guides/rollouts.md"
    printed = shell("echo ===\n".join(examples(page, "sh")), cwd=tmp_path, env=environment)
    _, past, live, promoted = printed.split("===")
    assert "ticket-102 of hearth: output would change" in past
    assert "This needs a review." in past
    assert "[by refer-large]" in live.partition("Under the shadow")[2]
    assert example(page, "text") in live
    assert "ines" in promoted


def test_the_example_task_is_answered(environment):
    done = veche(
        "run", "-", "--team", "support", "--json", input=example("docs/reference/tasks.md", "json"), env=environment
    )
    result = json.loads(done.stdout)
    assert (result["claims"][0]["evidence"][0]["ref"], result["output"]["refund"]) == ("policy", "approve")


async def test_the_client_example_prints_its_answer(deployment):
    async with (await deployment.set_up()).worker():
        python = [sys.executable, "-c", example("docs/reference/tasks.md", "python")]
        printed = await asyncio.to_thread(subprocess.check_output, python, env=deployment.environment(), text=True)
    assert printed == "The depot opens at six.\n"


def test_the_apis_examples_remember_answer_poll_stream_and_refuse(tmp_path, environment):
    serving, *requests = examples("docs/reference/api.md", "sh")
    port, curl = free_port(), f'{program("curl")} --silent --noproxy "*" "$@" && echo'
    with running(
        bash(edited(serving, {"veche serve": f"exec veche serve --port {port}"})),
        tmp_path / "serve.log",
        until=lambda: healthy(f"http://127.0.0.1:{port}/healthz"),
        env=environment,
    ):
        script = edited("".join(requests), {"localhost:8080": f"127.0.0.1:{port}"})
        printed = shell(script, cwd=tmp_path, env=environment, curl=curl)
    lines = [line.removeprefix("data: ") for line in printed.splitlines()]
    receipt, result, accepted, polled, streamed, refusal = (json.loads(line) for line in lines if line.startswith("{"))
    assert receipt["status"] == "MEMORY_STATUS_ACTIVE"
    assert result["answer"] == polled["answer"] == "Ana lives in Berlin."
    assert accepted["task_id"] == polled["task_id"]
    assert "event: result" in lines
    assert streamed == polled
    assert refusal == json.loads(example("docs/reference/api.md", "json"))


async def test_the_models_examples_reach_each_endpoint_under_its_models_name(tmp_path, environment):
    evaluating, naming, _ = examples("docs/reference/models.md", "sh")
    config, _ = examples("docs/reference/models.md", "yaml")
    (tmp_path / "team").mkdir()
    (tmp_path / "team" / "team.yaml").write_text(config)
    (tmp_path / "task.json").write_text(to_json(question(route="team")))
    async with scripted_model() as usual, scripted_model() as local:
        # The scripted model is too witless to pass every label.
        script = f"{evaluating.strip()} || [ $? = 1 ]\n{naming}veche run task.json --team team --json > result.json"
        script = edited(script, {"http://localhost:8080/v1": usual.url, "http://llama:8080/v1": local.url})
        assert "3 of 3" in await asyncio.to_thread(shell, script, cwd=tmp_path, env=environment)
    assert {(call.role, call.body["model"]) for call in local.calls} == {("planner", "small")}
    assert {call.body["model"] for call in usual.calls} == {"my-model", "large"}
    assert json.loads((tmp_path / "result.json").read_text())["usage"]["cost"] > 0


async def test_the_mcp_example_passes_its_check_against_a_real_server(tmp_path, environment):
    script, config = (examples("docs/reference/models.md", kind)[-1] for kind in ("sh", "yaml"))
    (tmp_path / "desk").mkdir()
    (tmp_path / "desk" / "team.yaml").write_text(config)
    async with warehouse_server() as warehouse:
        script = edited(script, {"https://store.example.com/mcp": warehouse.url, '"..."': f'"{KEY}"'})
        shown = await asyncio.to_thread(shell, script, cwd=tmp_path, env=environment)
    assert "The MCP server store offers opening_hours to clerk." in shown


def test_the_learning_examples_replay_take_feedback_and_try_a_stricter_rule(tmp_path, environment):
    script = "echo ===\n".join(examples("docs/guides/learning.md", "sh"))
    past, feedback, sandbox, whatif = shell(script, cwd=tmp_path, env=environment).split("===")
    assert "refund = approve" in past
    assert "Identical to the recorded result" in past
    assert "ticket-102 is marked wrong" in feedback
    assert "refund = ask-a-manager" in sandbox
    assert "ticket-102 of hearth: output would change" in whatif


def test_the_agents_in_the_example_of_niches_are_peers(tmp_path):
    (config,) = examples("docs/guides/learning.md", "yaml")
    (tmp_path / "team.yaml").write_text(config)
    quick, thorough = load_team(tmp_path).config.agents_of("specialist")
    assert are_peers(quick, thorough)
