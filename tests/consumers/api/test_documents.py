"""The OpenAPI and AsyncAPI documents say what the code does."""

from importlib import import_module
from pathlib import Path

import yaml

from tests.support.server import ok
from veche_schemas.topics import COMMAND_HEADER, DIGEST_HEADER, TRACE_HEADER, Topics
from veche_schemas.v1.task_pb2 import Task

DOCS = Path(__file__).parents[3] / "docs/reference"


def test_asyncapi_has_every_public_topic_with_real_messages_and_headers():
    document, topics = yaml.safe_load((DOCS / "asyncapi.yaml").read_text()), Topics("{prefix}")
    addresses = {name: channel["address"] for name, channel in document["channels"].items()}
    assert addresses == {name: getattr(topics, name) for name in addresses}
    assert {*addresses.values()} == {*topics.public, topics.dead}

    messages = document["components"]["messages"]
    for name, message in messages.items():
        file = message["x-protobuf"]["file"]
        descriptor = getattr(import_module(f"veche_schemas.v1.{Path(file).stem}_pb2"), name).DESCRIPTOR
        assert message["x-protobuf"] == {"message": descriptor.full_name, "file": descriptor.file.name}
    headers = {name for message in messages.values() for name in message.get("headers", {}).get("properties", ())}
    assert headers == {COMMAND_HEADER, DIGEST_HEADER, TRACE_HEADER}


async def test_openapi_describes_every_field_and_the_manual_lists_every_route(tenant):
    document = ok(await (await tenant.holding(None)).get("/openapi.json"))
    schemas = document["components"]["schemas"]
    assert [*schemas["Task"]["properties"]] == [field.name for field in Task.DESCRIPTOR.fields]
    for name, schema in schemas.items():
        assert all(each["description"] for each in (schema, *schema.get("properties", {}).values())), name

    manual = (DOCS / "api.md").read_text()
    routes = [f"`{method.upper()} {path}`" for path, methods in document["paths"].items() for method in methods]
    assert [route for route in routes if route not in manual] == []
