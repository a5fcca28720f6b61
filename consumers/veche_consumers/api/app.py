"""The ASGI application: the API, MCP and the console."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from typing import Annotated, Any

from fastapi import APIRouter, Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.responses import FileResponse, PlainTextResponse
from starlette.routing import Route
from starlette.staticfiles import StaticFiles

from veche_consumers import console
from veche_consumers.api import (
    audit_routes,
    document_routes,
    erasure_routes,
    event_routes,
    memory_routes,
    sign_in_routes,
    task_routes,
    team_routes,
    tenant_routes,
)
from veche_consumers.api.backend import Backend
from veche_consumers.api.edge import Edge
from veche_consumers.api.mcp.endpoint import open_mcp
from veche_consumers.api.message_schemas import components
from veche_consumers.api.problems import problem_response
from veche_consumers.api.requests import TheBackend, authenticate, bearer
from veche_consumers.api.responses import documented, exchange, reply
from veche_pipeline.access.keys import caller_of
from veche_pipeline.access.teams import usable_names
from veche_schemas.v1.api_pb2 import ApiKey, Identity

_DESCRIPTION = (
    "Bodies are the JSON form of the messages in `veche.v1`. "
    "A request may also give an enum by its short name, such as `fact` for `KIND_FACT`."
)

router = APIRouter()


class _Api(FastAPI):
    def openapi(self) -> dict[str, Any]:
        scheme = bearer.model.model_dump(mode="json", by_alias=True, exclude_none=True)
        shared = {"schemas": components(documented), "securitySchemes": {bearer.scheme_name: scheme}}
        return super().openapi() | {"components": shared}


@router.get("/v1/me", tags=["key"], **exchange(Identity))
async def get_identity(backend: TheBackend, key: Annotated[ApiKey, Depends(authenticate)]) -> Response:
    """What the key binds and allows, the teams that it may use, and the vocabulary of the first of them."""
    identity = Identity(key=key, teams=await usable_names(backend.runtime.teams, caller_of(key)))
    if identity.teams:
        team = await backend.runtime.teams.current(identity.teams[0])
        identity.team, identity.team_version = team.name, team.version
        identity.classes.extend(team.ontology.vocabulary.classes)
        identity.properties.extend(team.ontology.vocabulary.properties)
    return reply(identity)


@router.get("/", include_in_schema=False)
async def console_page() -> Response:
    return FileResponse(console.FILES / "index.html")


@router.get("/healthz", include_in_schema=False)
async def health() -> Response:
    return PlainTextResponse("ok\n")


@asynccontextmanager
async def open_app(backend: Backend) -> AsyncIterator[FastAPI]:
    """Without a key it gives out only what is the same everywhere: the console, signing in, OpenAPI, `/healthz`."""
    app = _Api(
        title="Veche",
        version=version("veche"),
        description=_DESCRIPTION,
        generate_unique_id_function=lambda route: route.name,
        exception_handlers={HTTPException: _refuse, RequestValidationError: _refuse},
        # FastAPI's pages load scripts from elsewhere, and its telemetry records URLs and the words of errors.
        docs_url=None,
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False},
        redirect_slashes=False,
    )
    app.state.backend = backend
    app.add_middleware(Edge)
    for routes in (
        task_routes.router,
        event_routes.router,
        memory_routes.router,
        document_routes.router,
        erasure_routes.router,
        audit_routes.router,
        team_routes.router,
        tenant_routes.router,
        sign_in_routes.router,
        router,
    ):
        app.include_router(routes)
    app.mount("/console", StaticFiles(directory=console.FILES), name="console_file")
    async with open_mcp(backend) as endpoint:
        # A GET would open a stream that a server without sessions never uses, and that would hold up its stop.
        app.routes.append(Route("/mcp", endpoint, methods=["POST"], name="mcp", include_in_schema=False))
        yield app


async def _refuse(_: Request, error: Exception) -> Response:
    return problem_response(error)
