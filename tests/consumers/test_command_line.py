"""The commands, run as users run them."""

import asyncio
import json
import os

import pytest

from tests.support.deployment import fetch, until, veche
from tests.support.samples import question, ticket
from veche_consumers.cli.answering import in_order
from veche_consumers.cli.output import out
from veche_consumers.cli.results import draw_result
from veche_consumers.database import open_database
from veche_consumers.settings import Settings
from veche_pipeline.database.pool import connect
from veche_schemas.errors import CannotStart
from veche_schemas.json_form import to_json
from veche_schemas.v1.dead_letter_pb2 import DeadLetter
from veche_schemas.v1.result_pb2 import STATUS_ANSWERED, Result


@pytest.fixture
def local(dsn, tmp_path):
    def run(*words, **options):
        settings = {"VECHE_POSTGRES": dsn, "VECHE_DATA": str(tmp_path), "COLUMNS": "120"}
        return veche(*words, env=os.environ | settings | options.pop("env", {}), **options)

    return run


def lines(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_run_gives_one_result_a_record_in_order_and_explain_shows_the_way(local):
    records = [to_json(question()), "{oops", '{"id": "t3", "tenant": "acme", "qestion": "?"}', '{"tenant": "acme"}']
    done = local("run", "-", "--team", "support", "--json", input="\n".join([*records, to_json(ticket(id=""))]))

    answered, broken, misspelt, empty, ruled = lines(done)
    assert (done.returncode, answered["answer"], answered["truncated"]) == (1, "The depot opens at six.", False)
    errors = [(each["status"], each["error"]["line"], each["error"]["field"]) for each in (broken, misspelt, empty)]
    assert errors == [("STATUS_INVALID", 2, ""), ("STATUS_INVALID", 3, "qestion"), ("STATUS_INVALID", 4, "question")]
    assert (misspelt["task_id"], ruled["output"]["priority"], len(ruled["task_id"])) == ("t3", None, 32)

    shown = local("explain", "t1", "--tenant", "acme").stdout
    assert all(part in shown for part in ("single route", "specialist 1", "critic", "writeback", "[hours]"))
    assert local("explain", "t1", "--tenant", "other").returncode == 2


def test_the_demo_shows_each_teams_decisions_and_touches_no_configured_store(tmp_path):
    unusable = {"VECHE_POSTGRES": f"postgresql:///none?host={tmp_path}", "VECHE_DATA": str(tmp_path / "data")}
    done = veche("demo", "--json", env=os.environ | unusable)
    results = {result["task_id"]: result for result in lines(done)}

    assert done.returncode == 0
    assert results["ticket-101"]["conclusions"][0]["answers"][0]["bindings"] == {"p": "highest"}
    assert {"refund-policy", "ana-payment"} <= {
        e["ref"] for c in results["ticket-102"]["claims"] for e in c["evidence"]
    }
    assert results["all-birds-fly"]["conclusions"][0]["answers"][0]["bindings"] == {"x": "ostrich"}
    assert results["rates-client"]["violations"][0]["reason"] == "unauthenticated external call"
    assert not (tmp_path / "data").exists()


@pytest.mark.parametrize(
    ("words", "env", "named"),
    [
        (["run", "missing.jsonl"], {}, "missing.jsonl"),
        (["run", "-", "--team", "nobody"], {}, "nobody"),
        (["run", "-"], {"VECHE_POSTGRES": "mysql://user:hunter2@/x"}, "VECHE_POSTGRES"),
        (["worker"], {}, "VECHE_KAFKA"),
        (["worker", "--role", "judge"], {}, "judge"),
        (["run"], {}, "TASKS"),
        (["explain", os.fsdecode(b"caf\xe9"), "--tenant", "acme"], {}, "'caf?' is not UTF-8"),
        (["submit", "-", "--timeout-seconds", "0"], {}, "--timeout-seconds"),
    ],
)
def test_what_stops_the_start_is_named_with_status_two(local, words, env, named):
    done = local(*words, env=env, input="")
    assert (done.returncode, done.stdout) == (2, "")
    assert named in done.stderr
    assert "Traceback" not in done.stderr
    assert "hunter2" not in done.stderr


async def test_a_database_that_cannot_take_the_tables_stops_the_start_with_the_cause(dsn):
    async with connect(dsn) as pool:
        await pool.execute("CREATE TABLE tasks (of_another_program text)")
    with pytest.raises(CannotStart, match=r'VECHE_POSTGRES: .*"tasks" already exists'):
        async with open_database(Settings(postgres=dsn)):
            pass


@pytest.mark.parametrize("words", [["--help"], ["key", "list"], ["explain", "t1", "--tenant", "acme"]], ids=" ".join)
def test_a_command_that_runs_no_role_loads_none_of_their_libraries(local, words):
    imports = local(*words, env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    loaded = {line.split()[-1] for line in imports.splitlines() if line.startswith("import time")}
    assert "cyclopts" in loaded
    assert not loaded & {"numpy", "onnxruntime", "rdflib", "aiokafka", "fastapi", "veche_consumers.runtime"}


def test_reading_the_memory_log_loads_no_role_and_no_model(local):
    done = local("memory", "list", "--tenant", "acme", env={"PYTHONPROFILEIMPORTTIME": "1"})
    loaded = {line.split()[-1] for line in done.stderr.splitlines() if line.startswith("import time")}
    assert (done.returncode, "veche_pipeline.memory.store.history" in loaded) == (0, True)
    assert not loaded & {"veche_consumers.runtime", "veche_pipeline.teams.team", "veche_pipeline.models.small.models"}


async def test_submit_needs_setup_and_then_gets_results_from_a_worker(deployment, tmp_path):
    tasks = tmp_path / "tasks.jsonl"
    tasks.write_text("\n".join(map(to_json, [question(), ticket("t2"), question("big", user="u" * 10**6)])))
    assert "veche setup" in (await deployment.command("submit", tasks)).stderr
    assert deployment.topics.dead in lines(await deployment.command("setup", "--json"))[0]["created_topics"]

    async with deployment.worker() as worker:
        await deployment.produce(deployment.topics.tasks, b"\xff")
        answered, ruled, large = lines(await deployment.command("submit", tasks, "--json"))

        async def metrics_after_writeback():
            _, text = await fetch(worker.metrics_port, "/metrics")
            return "veche_writebacks_total{" in text and text

        scraped = await until(metrics_after_writeback)
    (letter,) = lines(await deployment.command("dead", "list", "--json"))

    assert (answered["status"], ruled["route"], large["error"]["line"]) == ("STATUS_ANSWERED", "ROUTE_RULES", 3)
    for series in ('veche_step_seconds_count{role="critic"}', "veche_task_seconds_count"):
        assert series in scraped
    assert "malformed" in lines(await deployment.command("dead", "resend", letter["id"], "--json"))[0]["detail"]
    sound = DeadLetter(topic=deployment.topics.tasks, value=ticket("t3").SerializeToString())
    await deployment.produce(deployment.topics.dead, sound)
    assert [each["sent"] for each in lines(await deployment.command("dead", "resend", "--all", "--json"))] == [True]


async def test_a_sessions_tasks_run_in_order_and_others_do_not_wait():
    events = []

    async def answer(task):
        events.append(f"start {task.id}")
        await asyncio.sleep(0)
        events.append(f"end {task.id}")
        return Result(task_id=task.id)

    entries = enumerate([question("a", session="s"), question("b", session="s"), question("c")])
    assert [result.task_id async for _, result in in_order(entries, answer, at_once=3)] == ["a", "b", "c"]
    assert events.index("start c") < events.index("end a") < events.index("start b")


def test_users_text_cannot_steer_the_terminal():
    hostile = "[red]x[/] \x1b[2J :smile:"
    with out.capture() as shown:
        out.print(draw_result(Result(task_id=hostile, status=STATUS_ANSWERED, answer=hostile), hostile))
    assert shown.get().count("[red]x[/] \ufffd[2J :smile:") == 3


def test_a_word_wider_than_the_terminal_is_folded_and_not_cut():
    with out.capture() as shown:
        out.print(draw_result(Result(task_id="t1", status=STATUS_ANSWERED, answer="x" * 100)), width=40)
    assert shown.get().count("x") == 100
    assert {*map(len, shown.get().splitlines())} == {40}
