"""What a route gives back, and how OpenAPI describes it."""

from typing import Any
from urllib.parse import quote

from google.protobuf.message import Message
from starlette.responses import Response

from veche_consumers.api.message_schemas import reference
from veche_consumers.api.problems import MEDIA_TYPE
from veche_schemas.json_form import to_json
from veche_schemas.v1.api_pb2 import Problem, Progress
from veche_schemas.v1.result_pb2 import Result

# Every message that a route takes or gives.
documented: set[type[Message]] = {Problem}

_PROBLEMS = {
    "4XX": "The request is at fault: its key, its rights, its size, its rate or the field that is named.",
    "5XX": "Veche or one of its servers is at fault. A request with an id is safe to repeat.",
}


def reply(message: Message) -> Response:
    if isinstance(message, Progress):
        location = {"Location": f"/v1/tasks/{quote(message.task_id, safe='')}"}
        return Response(to_json(message), 202, location, "application/json")
    return Response(to_json(message), media_type="application/json")


def exchange(gives: type[Message] | None, *, takes: type[Message] | None = None) -> dict[str, Any]:
    """Arguments for a route's decorator. Wherever a Result may come, Progress comes until there is one."""
    responses: dict[int | str, Any] = (
        {200: {"description": "Done.", "content": _content(gives)}} if gives else {204: {"description": "Taken."}}
    )
    if gives is Result:
        responses[202] = {"description": "Still running. Location says where to ask.", "content": _content(Progress)}
    responses |= {
        statuses: {"description": meaning, "content": _content(Problem, MEDIA_TYPE)}
        for statuses, meaning in _PROBLEMS.items()
    }
    body = {"requestBody": {"required": True, "content": _content(takes)}} if takes else {}
    extra: dict[str, Any] = body | {"security": [{"key": []}]}
    return {
        "status_code": next(iter(responses)),
        "responses": responses,
        "response_class": Response,
        "openapi_extra": extra,
    }


def _content(kind: type[Message], media_type: str = "application/json") -> dict[str, Any]:
    documented.add(kind)
    return {media_type: {"schema": reference(kind.DESCRIPTOR)}}
