"""What a browser and an MCP client need before they have a token. So these routes take none."""

from fastapi import APIRouter, Request, Response
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse

from veche_consumers.api.backend import Backend
from veche_consumers.api.oidc.provider import GrantRefused
from veche_consumers.api.oidc.tokens import BadToken, TokenVerifier
from veche_consumers.api.requests import METADATA_PATH, TheBackend, read_message
from veche_consumers.api.responses import reply
from veche_schemas.errors import Invalid
from veche_schemas.v1.api_pb2 import SignIn, TokenRequest, Tokens

_LARGEST_REQUEST_BYTES = 2**15

router = APIRouter(include_in_schema=False)


@router.get(METADATA_PATH)
@router.get(f"{METADATA_PATH}/mcp")
async def resource_metadata(request: Request, backend: TheBackend) -> Response:
    """RFC 9728: which provider gives tokens for this server."""
    if not (settings := backend.limits).oidc_issuer:
        raise HTTPException(404, "This server has no identity provider, and takes only keys.")
    metadata = {
        "resource": f"{settings.public_url}{request.scope['path'].removeprefix(METADATA_PATH)}",
        "resource_name": "Veche",
        "authorization_servers": [settings.oidc_issuer],
        "scopes_supported": settings.oidc_scopes.split(),
        "bearer_methods_supported": ["header"],
    }
    return JSONResponse(metadata)


@router.get("/sign-in")
async def describe_sign_in(backend: TheBackend) -> Response:
    settings = backend.limits
    if not (backend.tokens and settings.oidc_client_id):
        return reply(SignIn())
    endpoints = (await backend.tokens.provider.published()).endpoints
    return reply(
        SignIn(
            authorization_endpoint=endpoints.authorization_endpoint or "",
            end_session_endpoint=endpoints.end_session_endpoint or "",
            client_id=settings.oidc_client_id,
            scope=settings.oidc_scopes,
            redirect_uri=f"{settings.public_url}/",
        )
    )


@router.post("/sign-in")
async def get_tokens(request: Request, backend: TheBackend) -> Response:
    """The server asks on the browser's behalf, so that the console talks to no other host and holds no secret."""
    verifier = _verifier(backend)
    grant = _grant(await read_message(request, TokenRequest, most=_LARGEST_REQUEST_BYTES), verifier)
    try:
        answer = await verifier.provider.exchange(grant)
        access, refresh, identity = (str(answer.get(f"{kind}_token") or "") for kind in ("access", "refresh", "id"))
        tokens = Tokens(access_token=access, refresh_token=refresh, id_token=identity)
        key = await verifier.find(tokens.access_token)
    except GrantRefused as refusal:
        raise HTTPException(401, f"The identity provider refused: {refusal}") from None
    except BadToken as fault:
        raise HTTPException(401, f"The identity provider gave a token that Veche cannot take. {fault}") from None
    tokens.expires_in = min(max(0, key.expires_at.seconds - int(verifier.clock().timestamp())), 2**31)
    return reply(tokens)


def _verifier(backend: Backend) -> TokenVerifier:
    if not (backend.tokens and backend.limits.oidc_client_id):
        raise HTTPException(404, "The console has no identity provider, and takes only keys.")
    return backend.tokens


def _grant(asked: TokenRequest, verifier: TokenVerifier) -> dict[str, str]:
    if asked.refresh_token:
        return {"grant_type": "refresh_token", "refresh_token": asked.refresh_token}
    for field in ("code", "code_verifier"):
        if not getattr(asked, field):
            raise Invalid("is required, unless there is a refresh_token", field=field)
    return {
        "grant_type": "authorization_code",
        "code": asked.code,
        "code_verifier": asked.code_verifier,
        "redirect_uri": f"{verifier.settings.public_url}/",
    }
