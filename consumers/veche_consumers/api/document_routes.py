"""The route that takes a document into memory."""

import asyncio
from contextlib import closing
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from veche_consumers.api.requests import Name, TheBackend, TheCaller, read_body
from veche_consumers.api.responses import exchange, reply
from veche_pipeline.access.documents import open_importer
from veche_pipeline.core.names import check_name
from veche_pipeline.documents.formats.conversion import Converter, format_of
from veche_pipeline.documents.formats.converted import Converted, UnreadableFile
from veche_pipeline.teams.memory_policy import KindName, SourceName
from veche_schemas.errors import Invalid
from veche_schemas.json_form import from_dict
from veche_schemas.v1.api_pb2 import DocumentReceipt
from veche_schemas.v1.memory_pb2 import Memory

_MEDIA_TYPES = {
    "text/markdown": "text",
    "text/plain": "text",
    "text/html": "html",
    "application/pdf": "pdf",
    "application/vnd.openxmlformats-officedocument.wordprocessingml.document": "word",
}
_EXCHANGE = exchange(DocumentReceipt)
_EXCHANGE["openapi_extra"]["requestBody"] = {
    "required": True,
    "content": {media_type: {"schema": {"type": "string", "format": "binary"}} for media_type in _MEDIA_TYPES},
}

router = APIRouter(prefix="/v1", tags=["memory"])


@router.put("/documents/{name}", **_EXCHANGE)
async def put_document(
    request: Request,
    backend: TheBackend,
    caller: TheCaller,
    name: Name,
    edition: Annotated[str, Query(description="What to call this edition. By default they are numbered.")] = "",
    user: Annotated[str, Query(description="Only this user's tasks read it.")] = "",
    project: Annotated[str, Query(description="Only this project's tasks read it.")] = "",
    team: Annotated[str, Query(description="The team whose memory policy judges it.")] = "",
    kind: KindName = "fact",
    source: Annotated[SourceName | None, Query(description="By default, the highest that the key may claim.")] = None,
) -> Response:
    """The body is the file. Its format is told by the end of its name, or else by Content-Type.

    A new edition withdraws the passages that it leaves out, and an empty text withdraws them all.
    """
    check_name(name, "name", required=True)
    given = {"user": user, "project": project, "team": team, "kind": kind} | ({"source": source} if source else {})
    settings = backend.runtime.settings
    room = settings.largest_value if settings.kafka else None
    importer = await open_importer(backend.memory, caller, from_dict(given, Memory), message_bytes=room)
    try:
        format_ = format_of(name, otherwise=_MEDIA_TYPES.get(_media_type(request), ""))
        body = await read_body(request)
        async with backend.document_turns.take(caller.tenant):
            content = await asyncio.to_thread(_read, body, format_)
    except UnreadableFile as reason:
        raise Invalid(f"{name} {reason}") from None
    return reply(await importer.add(content, name=name, reference=name, edition=edition))


def _media_type(request: Request) -> str:
    return request.headers.get("content-type", "").partition(";")[0].strip().lower()


def _read(body: bytes, format_: str) -> Converted:
    with closing(Converter()) as converter:
        return converter.convert(body, format_)
