import json

from aiohttp import web
from aiohttp.test_utils import TestServer
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tests.support.deployment import until
from tests.support.samples import question

TRACE_ID = "4bf92f3577b34da6a3ce929d0e0e4736"


async def test_one_trace_follows_a_task_across_topics_and_neither_spans_nor_logs_quote_it(deployment, monkeypatch):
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
        worker = await (await deployment.set_up()).spawn().ready()
        async with deployment.client() as client:
            await client.submit(question(route="team"), traceparent=f"00-{TRACE_ID}-00f067aa0ba902b7-01")
        last = await until(lambda: next((span for span in spans if span.name == "writeback"), None))
        assert await worker.end() == 0

    by_id, way = {span.span_id: span for span in spans}, [last]
    while way[-1].parent_span_id in by_id:
        way.append(by_id[way[-1].parent_span_id])
    assert [*dict.fromkeys(span.name for span in way)] == [
        "writeback",
        "synthesis",
        "critic",
        "specialist",
        "planner",
        "intake",
    ]
    assert {span.trace_id.hex() for span in spans} == {TRACE_ID}
    logs = worker.log.read_text()
    assert "started" in [json.loads(line)["event"] for line in logs.splitlines()]
    assert "depot" not in logs + str(spans)
