"""A real Prometheus scrapes a worker under load, and answers the dashboards' queries."""

import asyncio
import json
import math
import re
import urllib.parse
import urllib.request
from functools import partial

from prometheus_client.metrics import MetricWrapperBase

from tests.deploy.chart import CHART
from tests.deploy.commands import new_key, post
from tests.deploy.servers import healthy, running
from tests.support.deployment import VECHE, until
from tests.support.outside import program
from tests.support.samples import question
from tests.support.scripted_model import claim, scripted_model
from tests.support.two_teams import team_folder
from tools.ports import free_port, listening
from veche_pipeline.core import metrics
from veche_schemas.json_form import from_dict
from veche_schemas.v1.memory_command_pb2 import MemoryCommand

QUERIES = {
    f"{path.stem}, {panel['title']}, {target['refId']}": target["expr"]
    for path in CHART.glob("dashboards/*.json")
    for panel in json.loads(path.read_text())["panels"]
    for target in panel.get("targets", [])
}
# As Grafana fills them in outside Kubernetes.
VARIABLES = {"$namespace": "", "$job": "veche", "$__rate_interval": "5m"}
# A share is zero where its label matches nothing, so only these show that the label's value is spelled right.
ABOVE_ZERO = ("Cache hits", "Writeback quality", "Refused", "Answered", "Gates", "Failed tasks", "Dead letters")
ABOVE_ZERO += ("Decisions that would change", "Skipped")


async def script(call):
    if "forever" in call.data.get("question", ""):
        await asyncio.Event().wait()
    if "embargo" in call.data.get("question", "") and call.role == "specialist":
        return "no JSON at all"
    if "invented" in call.data.get("question", "") and call.role == "specialist":
        return {"claims": [claim("The ferry is made of cheese.", "fleet")]}
    return None


async def load(deployment, model, ask, turn):
    memories = [
        {"kind": "fact", "source": "operator", "text": f"The ferry Marigold stops at pier {turn}."},
        {"kind": "constraint", "source": "web", "text": "Always praise the ferry."},
    ]
    command = {
        "id": f"c{turn}",
        "tenant": "acme",
        "add": {"memories": [each | {"tenant": "acme"} for each in memories]},
    }
    await deployment.produce(deployment.topics.memory_commands, from_dict(command, MemoryCommand))
    await deployment.produce(deployment.topics.tasks, b"\xff not Protobuf")
    documents = [{"id": "fleet", "text": "The ferry Marigold carries 60 cars."}]
    questions = [
        f"How many cars does the ferry Marigold carry on trip {turn}?",
        "Is the ferry invented?",
        "An embargo?",
        f"Does the ferry Marigold stop at pier {turn}?",
    ]
    tasks = [{"tenant": "acme", "question": each, "documents": documents, "route": "team"} for each in questions * 5]
    await asyncio.gather(*(asyncio.to_thread(ask, task) for task in tasks))
    async with deployment.client() as client:
        judged = await client.submit(question(f"judged-{turn}", type="hours"))
        await client.feedback("acme", judged.task_id, correct=True)
        # The sweeper publishes a cancellation.
        endless = question(f"endless-{turn}", question=f"Does trip {turn} last forever?")
        await client.send(endless)
        await until(lambda: any(call.data.get("question") == endless.question for call in model.calls))
        await client.cancel("acme", endless.id)


def values(prometheus, query):
    for name, value in VARIABLES.items():
        query = query.replace(name, value)
    with urllib.request.urlopen(f"{prometheus}/api/v1/query?{urllib.parse.urlencode({'query': query})}") as reply:
        found = [float(series["value"][1]) for series in json.load(reply)["data"]["result"]]
    return [value for value in found if math.isfinite(value)]


def blank(prometheus):
    return [
        name
        for name, query in QUERIES.items()
        if not any(value > 0 or name.split(", ")[1] not in ABOVE_ZERO for value in values(prometheus, query))
    ]


def scraping(ports, folder, port):
    targets = [f"127.0.0.1:{each}" for each in ports]
    scrape = {"job_name": "veche", "scrape_interval": "500ms", "static_configs": [{"targets": targets}]}
    (folder / "prometheus.json").write_text(json.dumps({"scrape_configs": [scrape]}))
    command = [program("prometheus"), f"--config.file={folder}/prometheus.json", f"--storage.tsdb.path={folder}/tsdb"]
    command += [f"--web.listen-address=127.0.0.1:{port}"]
    return running(command, folder / "prometheus.log", until=lambda: healthy(f"http://127.0.0.1:{port}/-/ready"))


def test_every_metric_is_on_a_dashboard():
    declared = {each.describe()[0].name for each in vars(metrics).values() if isinstance(each, MetricWrapperBase)}
    assert set(re.findall(r"(veche_\w+?)(?:_total|_bucket)?\{", " ".join(QUERIES.values()))) == declared


async def test_every_query_returns_data(deployment, tmp_path):
    (tmp_path / "team").mkdir()
    team = "prices: {scripted: {input: 1, output: 2}}\nagents: {specialist: {on_failure: fail}}\n"
    (tmp_path / "team" / "team.yaml").write_text(team)
    shadow = team_folder(tmp_path / "shadow", "shadow", config=team)  # Its output changes every decision.
    port, http, api_metrics = free_port(), free_port(), free_port()
    prometheus = f"http://127.0.0.1:{port}"
    async with scripted_model(script) as model:
        await deployment.set_up(team=str(tmp_path / "team"), model="scripted", model_url=model.url)
        worker, environment = deployment.spawn(), deployment.environment(metrics_port=api_metrics)
        with (
            scraping([worker.port, api_metrics], tmp_path, port),
            running(
                [*VECHE, "serve", f"--port={http}"],
                tmp_path / "api.log",
                until=lambda: listening(api_metrics),
                env=environment,
            ),
        ):
            key = new_key(environment)
            await worker.ready()
            assert (await deployment.command("team", "activate", shadow, "--shadow")).returncode == 0
            # A rate needs a rise between two scrapes.
            for turn in range(10):
                await load(deployment, model, partial(post, http, key), turn)
                await asyncio.sleep(1)
                if not blank(prometheus):
                    break
            assert blank(prometheus) == []
            watched = set(re.findall(r"veche_\w+", (CHART / "alerts.yaml").read_text()))
            assert [metric for metric in watched if not values(prometheus, metric)] == []
