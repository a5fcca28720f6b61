"""`veche serve` for tests: one process that most share, each with a tenant of its own, and servers in this process."""

import asyncio
import os
import re
import subprocess
import uuid
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from dataclasses import dataclass, field

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from tests.support.deployment import VECHE
from tests.support.postgres import create_database
from tests.support.scripted_model import scripted_model
from veche_consumers.api.backend import open_backend
from veche_consumers.api.server import listen, serving
from veche_consumers.api_settings import ApiSettings
from veche_consumers.runtime import open_runtime
from veche_pipeline.access.keys import Keys
from veche_pipeline.core.clock import system_clock
from veche_pipeline.database.pool import connect
from veche_schemas.json_form import from_dict
from veche_schemas.v1.api_pb2 import ApiKey

EVERY_RIGHT = ["read", "ask", "remember", "feedback", "review", "erase"]
OPERATOR = {"rights": EVERY_RIGHT, "highest_source": "operator", "clearance": "restricted", "may_assert_facts": True}

DEPOT = {
    "question": "When does the depot open?",
    "documents": [{"id": "hours", "text": "The depot opens at six. Parking is behind the hall."}],
}
OUTAGE = {
    "facts": [
        {"subject": "t", "predicate": "a", "object": "Outage"},
        {"subject": "t", "predicate": "raisedBy", "object": "c7"},
    ],
    "ask": ["priority(t, ?p)"],
}
# Equally trusted documents that disagree, so the team escalates it.
DISPUTE = {
    "question": "How long is the Skarra Bridge?",
    "route": "team",
    "documents": [
        {"id": "blog", "text": "The Skarra Bridge is 1,450 metres long."},
        {"id": "forum", "text": "The Skarra Bridge is 1,210 metres long."},
    ],
}


def fact(text, **fields):
    return {"kind": "fact", "source": "user", "text": text} | fields


def ok(response, status=200):
    assert response.status_code == status, response.text
    return response.json()


def refused(response):
    """The status and the field of a problem."""
    assert response.headers["content-type"] == "application/problem+json", response.text
    problem = response.json()
    assert problem["status"] == response.status_code
    assert problem["detail"]
    return problem["status"], problem["field"]


@dataclass
class Tenant:
    url: str
    keys: Keys
    stack: AsyncExitStack
    name: str = field(default_factory=lambda: f"tenant-{uuid.uuid4().hex[:8]}")

    async def secret(self, **grants):
        usual = {"name": "test", "tenant": self.name, "rights": ["read", "ask", "remember"]}
        return await self.keys.create(from_dict(usual | grants, ApiKey))

    async def holding(self, secret):
        headers = {"Authorization": f"Bearer {secret}"} if secret else {}
        client = httpx2.AsyncClient(base_url=self.url, headers=headers, timeout=120, trust_env=False, verify=False)
        return await self.stack.enter_async_context(client)

    async def client(self, **grants):
        """An HTTP client with a new key."""
        return await self.holding(await self.secret(**grants))

    async def operator(self, **grants):
        return await self.client(**OPERATOR | grants)


def mcp_client(client, **options):
    return Client(streamable_http_client(str(client.base_url.join("/mcp")), http_client=client), **options)


@dataclass
class ServerProcess:
    process: subprocess.Popen
    dsn: str
    url: str
    link: str | None


@contextmanager
def serve_process(dsn, folder, *words, **settings):
    values = {"postgres": dsn, "data": folder / "data", "team": "support"} | settings
    environment = os.environ | {f"VECHE_{name.upper()}": str(value) for name, value in values.items()}
    command = [*VECHE, "serve", "--port=0", *words]
    with (
        (folder / "serve.log").open("w") as log,
        subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=log, text=True) as process,
    ):
        try:
            url = re.search(r"http://\S+", process.stdout.readline())
            assert url, (folder / "serve.log").read_text()
            link = process.stdout.readline().startswith("Sign in") and process.stdout.readline().strip()
            yield ServerProcess(process, dsn, url[0], link)
        finally:
            process.kill()


@asynccontextmanager
async def tenant_of(url, dsn, **options):
    async with connect(dsn, connections=2) as pool, AsyncExitStack() as stack:
        yield Tenant(url, Keys(pool, system_clock), stack, **options)


@asynccontextmanager
async def served(settings, *, clock=system_clock, **limits):
    """A server in this process. Yields a tenant of it."""
    with listen("127.0.0.1", 0) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        async with (
            open_runtime(settings, clock=clock) as runtime,
            open_backend(runtime, ApiSettings(**{"public_url": url} | limits)) as backend,
            serving(backend, listener),
            AsyncExitStack() as stack,
        ):
            yield Tenant(url, backend.keys, stack, "acme")


@pytest.fixture(scope="session")
def server(postgres_server, tmp_path_factory):
    with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
        dsn = runner.run(create_database(postgres_server))
    with serve_process(dsn, tmp_path_factory.mktemp("server"), "--tenant=hearth") as server:
        yield server


@pytest.fixture
async def tenant(server):
    async with tenant_of(server.url, server.dsn) as tenant:
        yield tenant


@pytest.fixture
async def held(monkeypatch):
    """A model that answers only once this event is set."""
    release = asyncio.Event()

    async def script(call):
        await release.wait()

    async with scripted_model(script) as model:
        switched_off = dict.fromkeys(("NLI", "RERANKER", "READER"), "false")
        for name, value in {"MODEL_URL": model.url, "MODEL": "scripted", **switched_off}.items():
            monkeypatch.setenv(f"VECHE_{name}", value)
        release.calls = model.calls
        yield release
        release.set()
