"""The OpenAPI document says what the code does."""

from pathlib import Path

from tests.support.server import ok
from veche_schemas.v1.task_pb2 import Task

DOCS = Path(__file__).parents[3] / "docs/reference"


async def test_openapi_describes_every_field_and_the_manual_lists_every_route(tenant):
    document = ok(await (await tenant.holding(None)).get("/openapi.json"))
    schemas = document["components"]["schemas"]
    assert [*schemas["Task"]["properties"]] == [field.name for field in Task.DESCRIPTOR.fields]
    for name, schema in schemas.items():
        assert all(each["description"] for each in (schema, *schema.get("properties", {}).values())), name

    manual = (DOCS / "api.md").read_text()
    routes = [f"`{method.upper()} {path}`" for path, methods in document["paths"].items() for method in methods]
    assert [route for route in routes if route not in manual] == []
