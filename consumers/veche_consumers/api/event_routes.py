"""Routes that take a service's own events, through the inputs of a team."""

from typing import Annotated, Any
from urllib.parse import unquote_to_bytes

from fastapi import APIRouter, Query, Request, Response
from google.protobuf.message import Message

from veche_consumers.api.backend import Backend
from veche_consumers.api.requests import USUAL_WAIT_SECONDS, Name, TheBackend, TheCaller, Wait, read_body
from veche_consumers.api.responses import exchange, reply
from veche_pipeline.access.events import EventAccess
from veche_pipeline.formats.cloudevents import ATTRIBUTE_PREFIX
from veche_pipeline.formats.decoding import Headers
from veche_schemas.v1.memory_pb2 import Receipt
from veche_schemas.v1.result_pb2 import Result

_ATTRIBUTE_PREFIX = b"ce-"
_BODY = {
    "required": True,
    "description": "One event, in the input's format.",
    "content": {"application/json": {"schema": {"type": "object"}}, "application/octet-stream": {}},
}

TeamName = Annotated[str, Query(description="The team that has the input. Without it, the default team.")]

router = APIRouter(prefix="/v1/inputs", tags=["inputs"])


def _taking_an_event(gives: type[Message]) -> dict[str, Any]:
    described = exchange(gives)
    described["openapi_extra"]["requestBody"] = _BODY
    return described


@router.post("/{name}/events", **_taking_an_event(Result))
async def submit_event(
    request: Request,
    backend: TheBackend,
    caller: TheCaller,
    name: Name,
    team: TeamName = "",
    wait: Wait = USUAL_WAIT_SECONDS,
) -> Response:
    """Decides one event, as the task that the input makes of it. The same event again gets the same result."""
    handle = await _access(backend).submit(caller, team, name, await read_body(request), _headers(request))
    return reply(await backend.tasks.outcome(handle, wait_seconds=wait))


@router.post("/{name}/changes", **_taking_an_event(Receipt))
async def apply_change(
    request: Request, backend: TheBackend, caller: TheCaller, name: Name, team: TeamName = ""
) -> Response:
    """Applies one event of an input into memory."""
    return reply(await _access(backend).change(caller, team, name, await read_body(request), _headers(request)))


def _access(backend: Backend) -> EventAccess:
    runtime = backend.runtime
    return EventAccess(runtime.teams, backend.tasks, runtime.memory.changes, runtime.registry, runtime.clock)


def _headers(request: Request) -> Headers:
    """As a Kafka message has them. Over HTTP, a CloudEvent's attributes have a hyphen and are percent-encoded."""
    attributes = [
        (ATTRIBUTE_PREFIX + name.removeprefix(_ATTRIBUTE_PREFIX).decode("latin-1"), unquote_to_bytes(value))
        for name, value in request.headers.raw
        if name.startswith(_ATTRIBUTE_PREFIX)
    ]
    return [*attributes, *((name.decode(), value) for name, value in request.headers.raw if name == b"content-type")]
