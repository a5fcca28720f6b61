"""A stand-in for a schema registry: the part of Confluent's API that serialisers use."""

import asyncio
import importlib.resources
import threading
import uuid
from dataclasses import dataclass, field

import pytest
from aiohttp import web

from veche_pipeline.formats.registry import Registry
from veche_pipeline.formats.settings import RegistrySettings


def descriptor_set(folder, source, name="event.proto"):
    """What protoc makes of a .proto file."""
    from grpc_tools import protoc

    (folder / name).write_text(source)
    google, made = importlib.resources.files("grpc_tools") / "_proto", folder / "made.tmp"
    assert protoc.main(["protoc", f"-I{folder}", f"-I{google}", "--include_imports", f"-o{made}", name]) == 0
    return made.read_bytes()


def _problem(status, code):
    return web.json_response({"error_code": code, "message": "No."}, status=status)


@dataclass
class StandIn:
    url: str = ""
    schemas: list = field(default_factory=list)
    subjects: dict = field(default_factory=dict)
    requests: list = field(default_factory=list)
    # What it answers to everything, while it is set.
    status: int | None = None
    refuses_new_schemas: bool = False

    def client(self):
        """Confluent's own."""
        from confluent_kafka.schema_registry import SchemaRegistryClient  # Slow, and every test loads this file.

        return SchemaRegistryClient({"url": self.url})

    async def answer(self, request):
        self.requests.append(request)
        if self.status:
            return web.Response(status=self.status, text="<html>Not now.</html>")
        match request.method, request.rel_url.parts[1:]:
            case "GET", ("schemas", "ids" | "guids" as by, name):
                id_ = int(name) if by == "ids" else uuid.UUID(name).int
                return web.json_response(self._described(id_)) if 0 < id_ <= len(self.schemas) else _problem(404, 40403)
            case "GET", ("subjects", subject, "versions", version):
                return self._version(subject, self.subjects[subject][int(version) - 1])
            case "POST", ("subjects", subject, *versions):
                return self._look_up(subject, await request.json(), adding=bool(versions))
        return _problem(404, 404)

    def _look_up(self, subject, schema, *, adding):
        ids = self.subjects.setdefault(subject, [])
        if found := next((id_ for id_ in ids if self.schemas[id_ - 1]["schema"] == schema["schema"]), None):
            return self._version(subject, found)
        if not adding or self.refuses_new_schemas:
            return _problem(409, 409) if adding else _problem(404, 40403)
        self.schemas.append(schema)
        ids.append(len(self.schemas))
        return self._version(subject, ids[-1])

    def _version(self, subject, id_):
        return web.json_response(
            self._described(id_) | {"subject": subject, "version": self.subjects[subject].index(id_) + 1}
        )

    def _described(self, id_):
        return self.schemas[id_ - 1] | {"id": id_, "guid": str(uuid.UUID(int=id_))}


@pytest.fixture
def registry_server():
    """In a thread, since Confluent's client blocks."""
    server, loop = StandIn(), asyncio.new_event_loop()
    (app := web.Application()).router.add_route("*", "/{path:.*}", server.answer)
    loop.run_until_complete((runner := web.AppRunner(app)).setup())
    loop.run_until_complete(web.TCPSite(runner, "127.0.0.1", 0).start())
    server.url = f"http://127.0.0.1:{runner.addresses[0][1]}"
    (thread := threading.Thread(target=loop.run_forever)).start()
    yield server
    asyncio.run_coroutine_threadsafe(runner.cleanup(), loop).result()
    loop.call_soon_threadsafe(loop.stop)
    thread.join()
    loop.close()


@pytest.fixture
async def registry(registry_server):
    """Veche's client of it."""
    client = Registry(RegistrySettings(registry_url=registry_server.url))
    yield client
    await client.close()
