"""The benchmarks leave out no command, route or tool."""

from benchmarks.api.cases import cases
from benchmarks.commands.cases import ON_KAFKA, embedded
from tests.support.server import ok
from veche_consumers.api.mcp.tools import TOOLS
from veche_consumers.cli import build


def commands(app):
    for name in app:
        if not name.startswith("-"):
            yield from [f"{name} {below}" for below in commands(app[name])] or [name]


def test_every_command_that_ends_by_itself_is_timed():
    timed = {case.command for case in (*embedded(1), *ON_KAFKA)}
    assert {*commands(build([]))} - timed == {"serve", "worker"}


async def test_every_route_and_tool_is_timed(tenant):
    paths = ok(await (await tenant.holding(None)).get("/openapi.json"))["paths"]
    routes = {f"{method.upper()} {path}" for path, methods in paths.items() for method in methods}
    assert routes <= {case.route for case in cases(10)}
    assert {*TOOLS} <= {case.input.strip("`") for case in cases(10) if case.route == "POST /mcp"}
