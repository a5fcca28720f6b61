"""The identity provider: its addresses, its signing keys and its token endpoint."""

import asyncio
import json
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta
from http import HTTPStatus
from typing import Annotated, Any
from urllib.parse import quote

import aiohttp
import structlog
from pydantic import AfterValidator, BaseModel, ValidationError

from veche_consumers.oidc_settings import OidcSettings, require_secure
from veche_pipeline.core.clock import Clock
from veche_schemas.errors import Unavailable

# A key that the provider has withdrawn stops working after the first of these. If the provider is away, the second.
_FRESH = timedelta(minutes=5)
_USABLE = timedelta(hours=24)
# Anyone can send a token with an unknown key, and must not be able to flood the provider that way.
_BETWEEN_FETCHES = timedelta(seconds=5)
_TIMEOUT_SECONDS = 5
_PATIENCE_SECONDS = 1

Address = Annotated[str, AfterValidator(require_secure)]

log = structlog.get_logger()


class ProviderAway(Unavailable):
    """The provider does not answer, or not as OpenID Connect has it."""


class GrantRefused(Exception):
    """The provider gives no tokens for this code or refresh token."""


class Endpoints(BaseModel):
    issuer: str
    jwks_uri: Address
    # A provider for services alone has no pages.
    authorization_endpoint: Address | None = None
    token_endpoint: Address | None = None
    end_session_endpoint: Address | None = None


class _KeySet(BaseModel):
    keys: list[dict[str, Any]]


@dataclass(frozen=True)
class Published:
    endpoints: Endpoints
    keys: list[dict[str, Any]]
    fetched_at: datetime

    def keys_called(self, key_id: str | None) -> list[dict[str, Any]]:
        return [key for key in self.keys if key_id in (None, key.get("kid"))]


class Provider:
    def __init__(self, settings: OidcSettings, session: aiohttp.ClientSession, clock: Clock) -> None:
        self._settings = settings
        self._session = session
        self._clock = clock
        self._published: Published | None = None
        self._fetching: asyncio.Task[ProviderAway | None] | None = None
        self._tried_at = clock()
        self._is_away = False

    async def published(self, key_id: str | None = None) -> Published:
        """Asks again if it has not seen `key_id`. Raises ProviderAway only when what it has will not do."""
        if known := self._known(key_id, _FRESH):
            return known
        now = self._clock()
        if self._fetching is None or (self._fetching.done() and now - self._tried_at >= _BETWEEN_FETCHES):
            self._fetching, self._tried_at = asyncio.create_task(self._refresh()), now
        fetching = self._fetching
        # A provider that hangs holds up a request that the known keys can answer for only a moment.
        moment = 0 if self._is_away else _PATIENCE_SECONDS
        await asyncio.wait([fetching], timeout=moment if self._known(key_id, _USABLE) else None)
        if not self._known(key_id, _USABLE) and (fault := await asyncio.shield(fetching)):
            raise ProviderAway(str(fault)) from fault.__cause__
        assert self._published
        return self._published

    async def exchange(self, grant: Mapping[str, str]) -> dict[str, Any]:
        """The tokens for one of the console's grants. Raises GrantRefused or ProviderAway."""
        client, secret = self._settings.oidc_client_id or "", self._settings.oidc_client_secret
        if (endpoint := (await self.published()).endpoints.token_endpoint) is None:
            raise ProviderAway("It names no token_endpoint.")
        login = secret and aiohttp.BasicAuth(quote(client, safe=""), quote(secret.get_secret_value(), safe=""))
        form, headers = (grant, {"Authorization": login.encode()}) if login else ({**grant, "client_id": client}, {})
        status, answer = await self._request("POST", endpoint, data=form, headers=headers)
        if status != HTTPStatus.OK:
            raise GrantRefused(str(answer.get("error_description") or answer.get("error") or f"HTTP {status}"))
        return answer

    async def close(self) -> None:
        if self._fetching:
            self._fetching.cancel()
        await self._session.close()

    def _known(self, key_id: str | None, oldest: timedelta) -> Published | None:
        known = self._published
        return known if known and self._clock() - known.fetched_at < oldest and known.keys_called(key_id) else None

    async def _refresh(self) -> ProviderAway | None:
        """Returns the fault, since no request may be waiting to hear of it."""
        try:
            self._published, self._is_away = await self._fetch(), False
        except ProviderAway as fault:
            self._is_away = True
            log.warning("cannot read the identity provider's keys", cause=str(fault))
            return fault
        return None

    async def _fetch(self) -> Published:
        issuer = self._settings.oidc_issuer or ""
        try:
            endpoints = Endpoints.model_validate(
                await self._get(f"{issuer.rstrip('/')}/.well-known/openid-configuration")
            )
            if endpoints.issuer != issuer:
                raise ProviderAway(f"It calls itself {endpoints.issuer!r}, and VECHE_OIDC_ISSUER must be exactly that.")
            keys = _KeySet.model_validate(await self._get(endpoints.jwks_uri)).keys
        except ValidationError as error:
            first = error.errors()[0]
            raise ProviderAway(f"Its {first['loc'][0]}: {first['msg'].removeprefix('Value error, ')}.") from None
        return Published(endpoints, [key for key in keys if key.get("use", "sig") == "sig"], self._clock())

    async def _get(self, url: str) -> dict[str, Any]:
        status, answer = await self._request("GET", url)
        if status != HTTPStatus.OK:
            raise ProviderAway(f"{url} answers with HTTP {status}.")
        return answer

    async def _request(self, method: str, url: str, **options: Any) -> tuple[int, dict[str, Any]]:
        try:
            async with self._session.request(method, url, allow_redirects=False, **options) as response:
                status, body = response.status, await response.read()
        except (aiohttp.ClientError, TimeoutError) as error:
            raise ProviderAway(f"{url} does not answer: {type(error).__name__}.") from error
        try:
            answer = json.loads(body)
        except ValueError:
            answer = None
        if status >= HTTPStatus.INTERNAL_SERVER_ERROR or not isinstance(answer, dict):
            raise ProviderAway(f"{url} answers with HTTP {status}, and not as an identity provider does.")
        return status, answer


@asynccontextmanager
async def open_provider(settings: OidcSettings, clock: Clock) -> AsyncIterator[Provider]:
    """It asks nothing of the provider yet, so the server starts, and keys work, while the provider is away."""
    timeout = aiohttp.ClientTimeout(total=_TIMEOUT_SECONDS)
    provider = Provider(settings, aiohttp.ClientSession(cookie_jar=aiohttp.DummyCookieJar(), timeout=timeout), clock)
    try:
        yield provider
    finally:
        await provider.close()
