"""What a route takes from a request: its caller, its parameters and its message."""

import asyncio
from typing import Annotated
from urllib.parse import unquote

from fastapi import Depends, Path, Query, Request
from fastapi.security import HTTPBearer
from pydantic import AfterValidator
from starlette.exceptions import HTTPException

from veche_consumers.api.backend import Backend
from veche_consumers.api.oidc.tokens import BadToken
from veche_consumers.api.query_names import check_query_names
from veche_pipeline.access.keys import caller_of, is_key
from veche_pipeline.core.callers import Caller
from veche_schemas.errors import Invalid
from veche_schemas.json_form import M, from_dict
from veche_schemas.records import DECODER
from veche_schemas.v1.api_pb2 import ApiKey

LONGEST_WAIT_SECONDS = 300
USUAL_WAIT_SECONDS = 30
METADATA_PATH = "/.well-known/oauth-protected-resource"
_PARSED_IN_A_THREAD_BYTES = 2**17

bearer = HTTPBearer(
    scheme_name="key",
    description="A key from `veche key create`, or an access token of the identity provider.",
    auto_error=False,
)


async def backend_of(request: Request) -> Backend:
    backend: Backend = request.app.state.backend
    return backend


async def valid_key(request: Request) -> ApiKey:
    """The caller's key, or what the caller's token amounts to."""
    backend, sent = await backend_of(request), await bearer(request)
    if sent is None:
        raise _unauthorized(request, backend, "Send a key, as `Authorization: Bearer KEY`.")
    if backend.tokens and not is_key(sent.credentials):
        try:
            return await backend.tokens.find(sent.credentials)
        except BadToken as fault:
            raise _unauthorized(request, backend, str(fault)) from None
    if key := await backend.keys.find(sent.credentials):
        return key
    raise _unauthorized(request, backend, "This key is unknown, expired or revoked.")


def _unauthorized(request: Request, backend: Backend, cause: str) -> HTTPException:
    """With a provider, the challenge tells an MCP client where to get a token."""
    challenge = "Bearer"
    if backend.tokens:
        resource = "/mcp" if request.scope["path"] == "/mcp" else ""
        challenge += f' resource_metadata="{backend.limits.public_url}{METADATA_PATH}{resource}"'
        challenge += ', error="invalid_token"' * ("authorization" in request.headers)
    return HTTPException(401, cause, {"WWW-Authenticate": challenge})


async def authenticate(request: Request) -> ApiKey:
    key = await valid_key(request)
    await (await backend_of(request)).count_request(key)
    check_query_names(request)
    return key


async def calling(request: Request) -> Caller:
    return caller_of(await authenticate(request))


TheBackend = Annotated[Backend, Depends(backend_of)]
TheCaller = Annotated[Caller, Depends(calling)]
# Paths are routed before they are decoded, so that an id may hold a slash.
Name = Annotated[str, AfterValidator(unquote), Path()]
Wait = Annotated[float, Query(ge=0, le=LONGEST_WAIT_SECONDS, description="The most seconds to wait for the result.")]
Limit = Annotated[int, Query(ge=1, le=500, description="The most items on a page.")]


async def read_body(request: Request, *, most: int = 0) -> bytes:
    """Unless `most` bytes are few, call it only once the key is checked, so that no stranger has a body read."""
    most = most or (await backend_of(request)).limits.api_body_bytes
    too_large = HTTPException(413, f"A request's body may have {most:,} bytes.")
    if int(request.headers.get("content-length", 0)) > most:
        raise too_large
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > most:
            raise too_large
    return bytes(body)


async def read_message(request: Request, kind: type[M], *, most: int = 0) -> M:
    """The body is JSON whatever its Content-Type says. No browser adds a key by itself, so a form can forge nothing."""
    body = await read_body(request, most=most)
    return await asyncio.to_thread(_parse, body, kind) if len(body) > _PARSED_IN_A_THREAD_BYTES else _parse(body, kind)


def _parse(body: bytes, kind: type[M]) -> M:
    try:
        record = DECODER.decode(body.decode("utf-8-sig", errors="surrogateescape"))
    except (ValueError, RecursionError) as error:
        cause = "it is nested too deeply" if isinstance(error, RecursionError) else error
        raise Invalid(f"The body is not one JSON object: {cause}.") from None
    return from_dict(record, kind)
