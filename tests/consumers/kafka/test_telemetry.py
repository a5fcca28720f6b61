import json

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.trace.v1.trace_pb2 import Span, Status

from tests.support.deployment import until
from tests.support.samples import question
from tests.support.scripted_model import calls_tool, refusal

TRACE_ID = "4bf92f3577b34da6a3ce929d0e0e4736"


@pytest.fixture
async def spans(monkeypatch):
    """What workers started after this export."""
    spans = []

    async def collect(request):
        for resource in ExportTraceServiceRequest.FromString(await request.read()).resource_spans:
            spans.extend(span for scope in resource.scope_spans for span in scope.spans)
        return web.Response()

    app = web.Application()
    app.add_routes([web.post("/v1/traces", collect)])
    async with TestServer(app) as collector:
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", str(collector.make_url("")))
        monkeypatch.setenv("OTEL_BSP_SCHEDULE_DELAY", "100")
        yield spans


async def trace_a_task(deployment, spans, **settings):
    """Returns the writeback's span, once the worker has exported everything."""
    worker = await (await deployment.set_up(**settings)).spawn().ready()
    async with deployment.client() as client:
        await client.submit(question(route="team"), traceparent=f"00-{TRACE_ID}-00f067aa0ba902b7-01")
    last = await until(lambda: next((span for span in spans if span.name == "writeback"), None))
    assert await worker.end() == 0
    assert {span.trace_id.hex() for span in spans} == {TRACE_ID}
    logs = worker.log.read_text()
    assert "started" in [json.loads(line)["event"] for line in logs.splitlines()]
    assert "depot" not in logs + str(spans)
    return last


def way_to(span, spans):
    by_id, way = {each.span_id: each for each in spans}, [span]
    while way[-1].parent_span_id in by_id:
        way.append(by_id[way[-1].parent_span_id])
    return [each.name for each in reversed(way)]


def attributes(span):
    return {each.key: getattr(each.value, each.value.WhichOneof("value")) for each in span.attributes}


async def test_one_trace_follows_a_task_across_topics_and_neither_spans_nor_logs_quote_it(deployment, spans):
    last, topics = await trace_a_task(deployment, spans), deployment.topics
    hops = [topics.role(role) for role in ("planner", "specialist", "critic", "synthesis", "writeback")]
    assert [*dict.fromkeys(way_to(last, spans))] == [
        f"process {topics.tasks}",
        *(f"{operation} {topic}" for topic in hops for operation in ("send", "process")),
        "writeback",
    ]
    named = {span.name: span for span in spans}
    for role in ("planner", "specialist", "critic", "synthesis"):
        assert way_to(named[role], spans)[-2] == f"process {topics.role(role)}"
    taken, sent = named[f"process {topics.tasks}"], named[f"send {topics.results}"]
    assert (taken.kind, sent.kind) == (Span.SPAN_KIND_CONSUMER, Span.SPAN_KIND_PRODUCER)
    assert attributes(taken).items() >= {
        ("messaging.system", "kafka"),
        ("messaging.operation.type", "process"),
        ("messaging.destination.name", topics.tasks),
        ("messaging.consumer.group.name", topics.role("intake")),
        ("messaging.kafka.offset", 0),
    }
    (result, *_) = await deployment.records(topics.results)
    assert TRACE_ID in dict(result.headers)["traceparent"].decode()


async def test_agents_model_calls_and_tools_have_spans_that_name_only_an_errors_type(
    deployment, spans, model, tmp_path
):
    def script(call):
        if call.role == "specialist" and call.turn == 0:
            return calls_tool("search_memory", query="depot")
        return refusal(403, "Not the depot.") if call.role == "planner" else None

    model.script = script
    (team := tmp_path / "team").mkdir()
    agents = {
        "finder": {"role": "specialist", "tools": ["search_memory"]},
        "splitter": {"role": "planner", "fallback": True},
    }
    (team / "team.yaml").write_text(json.dumps({"agents": agents}))
    await trace_a_task(deployment, spans, team=str(team))

    calls = {way_to(span, spans)[-2]: span for span in spans if span.name == "chat scripted"}
    answered, refused = calls["invoke_agent finder"], calls["invoke_agent splitter"]
    assert answered.kind == Span.SPAN_KIND_CLIENT
    assert (
        attributes(answered).items()
        >= {
            "gen_ai.operation.name": "chat",
            "gen_ai.provider.name": "openai",
            "gen_ai.request.model": "scripted",
            "server.address": "127.0.0.1",
        }.items()
    )
    assert min(attributes(answered)[f"gen_ai.usage.{way}_tokens"] for way in ("input", "output")) > 0
    assert (refused.status.code, attributes(refused)["error.type"]) == (Status.STATUS_CODE_ERROR, "Failure")
    tool = next(span for span in spans if span.name == "execute_tool search_memory")
    assert way_to(tool, spans)[-3:-1] == ["specialist", "invoke_agent finder"]
