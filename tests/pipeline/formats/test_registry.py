"""Which of a registry's answers are the event's fault, and which are waited out."""

import asyncio

import pytest

from tools.ports import free_port
from veche_pipeline.formats.registry import Registry
from veche_pipeline.formats.settings import RegistrySettings
from veche_schemas.errors import Invalid, Unavailable


def text_of(schema):
    return schema.text


@pytest.mark.parametrize("status", [500, 503, 429, 401, 403, 404, 302, 200])
async def test_an_outage_condemns_no_event_and_is_forgotten(registry_server, registry, status):
    registry_server.schemas.append({"schema": '"string"'})
    registry_server.status = status
    with pytest.raises(Unavailable, match=registry_server.url):
        await registry.compiled(1, text_of)
    registry_server.status = None
    assert await registry.compiled(1, text_of) == '"string"'


async def test_a_closed_port_is_an_outage():
    client = Registry(RegistrySettings(registry_url=f"http://127.0.0.1:{free_port()}"))
    with pytest.raises(Unavailable, match="cannot be reached"):
        await client.compiled(1, text_of)
    await client.close()


async def test_a_schema_is_fetched_once_and_serves_through_an_outage(registry_server, registry):
    registry_server.schemas.append({"schema": '"string"'})
    await asyncio.gather(*(registry.compiled(1, text_of) for _ in range(50)))
    registry_server.status = 503
    assert await registry.compiled(1, text_of) == '"string"'
    assert len(registry_server.requests) == 1


async def test_a_flood_of_events_with_an_unknown_schema_is_one_request(registry_server, registry):
    for _ in range(20):
        with pytest.raises(Invalid, match="has no schema 9"):
            await registry.compiled(9, text_of)
    assert len(registry_server.requests) == 1


@pytest.mark.parametrize(
    ("login", "header"),
    [({"registry_username": "a", "registry_password": "b"}, "Basic YTpi"), ({"registry_token": "t\n"}, "Bearer t")],
)
async def test_it_signs_in(registry_server, login, header):
    client = Registry(RegistrySettings(registry_url=registry_server.url, **login))
    await client.register("decisions-value", "AVRO", '"string"')
    await client.close()
    assert {each.headers["Authorization"] for each in registry_server.requests} == {header}
