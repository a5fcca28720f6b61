import asyncio
import json
import os
import sys
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from tests.support.server import DEPOT, OPERATOR, OUTAGE, fact, ok, refused, served
from veche_consumers.settings import Settings
from veche_pipeline.database.pool import connect

MISSPELT = [{"subject": "t", "predicate": "raisedBi", "object": "c7"}]


async def test_a_problem_names_the_field(tenant):
    client = await tenant.operator()
    for place, body, field in [
        ("/v1/tasks", {}, "question"),
        ("/v1/tasks", {"qestion": "Why?"}, "qestion"),
        ("/v1/tasks", DEPOT | {"route": "fast"}, "route"),
        ("/v1/tasks", DEPOT | {"id": "a\0b"}, "id"),
        ("/v1/tasks", DEPOT | {"documents": [{"text": ["a"]}]}, "documents[0].text"),
        ("/v1/tasks", OUTAGE | {"facts": MISSPELT}, "facts[0].predicate"),
        ("/v1/tasks?wait=soon", DEPOT, "wait"),
        ("/v1/tasks?wait=nan", DEPOT, "wait"),
        ("/v1/memories", fact(" "), "text"),
        ("/v1/memories", fact("A.", expires_at="next week"), "expires_at"),
        ("/v1/memories", fact("A.", facts=MISSPELT), "facts[0].predicate"),
        ("/v1/memory-commands", {}, "action"),
        ("/v1/recall", {"question": "Why?", "limit": 5000}, "limit"),
        ("/v1/recall", {"question": "Why?", "limit": "many"}, "limit"),
        ("/v1/check", {"ask": ["priority(t"]}, "ask[0]"),
    ]:
        assert refused(await client.post(place, json=body)) == (422, field), body
    assert refused(await client.get("/v1/tasks?after=yesterday")) == (422, "after")
    assert refused(await client.get("/v1/nothing")) == (404, "")
    assert ok(await client.get("/v1/tasks"))["tasks"] == []


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"", "not one JSON object"),
        (b'{"question": "a",\n "question": "b"}', "given twice"),
        (b'{"question": "a"}\n{"question": "b"}', "line 2"),
        (b"[" * 200_000, "nested too deeply"),
        (b'{"question": "caf\xe9"}', "not UTF-8"),
        (b'{"question": "\\ud83d"}', "half of a character"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_a_malformed_body_is_refused_with_its_cause(tenant, body, cause):
    response = await (await tenant.client()).post("/v1/tasks", content=body)
    assert refused(response)[0] == 422
    assert cause in response.json()["detail"]


async def test_a_body_as_windows_saves_it_and_curl_sends_it_is_the_same_task(tenant):
    client, task = await tenant.operator(), OUTAGE | {"id": "t1"}
    saved = json.dumps(task, indent=2).replace("\n", "\r\n").encode("utf-8-sig")
    as_a_form = {"Content-Type": "application/x-www-form-urlencoded"}
    first = ok(await client.post("/v1/tasks", content=saved, headers=as_a_form))
    assert ok(await client.post("/v1/tasks", json=task)) == first


async def test_the_limits_on_size_and_rate_hold_and_are_named(dsn, tmp_path):
    async def in_chunks():
        for _ in range(3):
            yield b" " * 400

    async with served(Settings(postgres=dsn, data=tmp_path), api_body_bytes=1000, api_requests_per_minute=5) as tenant:
        client, other = await tenant.client(), await tenant.client()
        for place in ("/v1/tasks", "/mcp"):
            for body in (b" " * 1001, in_chunks()):
                response = await client.post(place, content=body)
                assert refused(response)[0] == 413
                assert "1,000 bytes" in response.text
        ok(await client.get("/v1/me"))
        for response in (await client.get("/v1/me"), await client.post("/mcp", json={})):
            assert refused(response)[0] == 429
            assert 1 <= int(response.headers["retry-after"]) <= 60
        ok(await other.get("/v1/me"))


async def test_a_database_that_is_away_is_a_503_until_it_is_back(postgres_server, dsn, tmp_path):
    name = urlsplit(dsn).path.strip("/")
    async with served(Settings(postgres=dsn, data=tmp_path)) as tenant, connect(postgres_server) as admin:
        client = await tenant.client()
        await admin.execute(f'ALTER DATABASE "{name}" ALLOW_CONNECTIONS false')
        await admin.execute("SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = $1", name)
        for place in ("/v1/tasks", "/mcp"):
            assert refused(await client.post(place, json=DEPOT))[0] == 503
        await admin.execute(f'ALTER DATABASE "{name}" ALLOW_CONNECTIONS true')
        ok(await client.get("/v1/me"))


async def test_schemathesis_finds_no_server_error_and_no_undocumented_response(tenant, tmp_path):
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    run = await asyncio.create_subprocess_exec(
        *(sys.executable, "-m", "schemathesis.cli", "run", f"{tenant.url}/openapi.json", f"--checks={checks}"),
        *("--phases=fuzzing", "--max-examples=25", "--generation-deterministic", "--suppress-health-check=all"),
        f"--header=Authorization: Bearer {await tenant.secret(**OPERATOR)}",
        stdout=asyncio.subprocess.PIPE,
        cwd=tmp_path,
        env=os.environ | {"SCHEMATHESIS_HOOKS": str(Path(__file__).with_name("fuzzing_hooks.py"))},
    )
    report = (await run.communicate())[0].decode()
    assert run.returncode == 0, report
    assert "nresolvable" not in report
    paths = ok(await (await tenant.holding(None)).get("/openapi.json"))["paths"]
    assert f"Tested: {sum(map(len, paths.values()))}" in report
