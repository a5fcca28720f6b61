"""A client of a schema registry with Confluent's API."""

import asyncio
from base64 import b64encode
from collections.abc import Awaitable, Callable, Hashable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeVar
from urllib.parse import quote

from cachetools import LRUCache, TTLCache
from pydantic import BaseModel, Field, ValidationError

from veche_pipeline.formats.settings import RegistrySettings
from veche_schemas.errors import Invalid, Unavailable
from veche_schemas.tls import tls_context

if TYPE_CHECKING:
    import aiohttp

T = TypeVar("T")
Reply = TypeVar("Reply", bound=BaseModel)

MOST_REFERENCES = 1000
TIMEOUT_SECONDS = 10

_KEPT_SCHEMAS = 1000
_REFUSAL_SECONDS = 5  # So that a flood of events with one unknown id is not a flood of requests.
_NOT_FOUND = (40401, 40402, 40403)  # The subject, the version or the schema.
_REFUSED = (409, 422)
_MEDIA_TYPE = "application/vnd.schemaregistry.v1+json"


class _Reference(BaseModel):
    name: str
    subject: str
    version: int


class _SchemaReply(BaseModel):
    text: str = Field(alias="schema")
    kind: str | None = Field(default=None, alias="schemaType")
    references: list[_Reference] | None = None


class _IdReply(BaseModel):
    id: int


class RegisteredSchema(NamedTuple):
    kind: str
    """"AVRO", "PROTOBUF" or "JSON"."""
    text: str
    """For Protobuf, a FileDescriptorProto in Base64."""
    references: Mapping[str, str]
    """The text of all that it needs, by name. Each comes after those that it needs itself."""


class Registry:
    """What it has fetched it keeps, since a registered schema never changes.

    Its methods raise Invalid when the registry does not know or accept a schema. Any other trouble raises Unavailable,
    refused credentials included: that is no event's fault, so the event waits.
    """

    def __init__(self, settings: RegistrySettings) -> None:
        self._url = str(settings.registry_url).rstrip("/")
        self._settings = settings
        files = settings.registry_ca_file, settings.registry_cert_file, settings.registry_key_file
        named = "VECHE_REGISTRY_CA_FILE, _CERT_FILE or _KEY_FILE"
        self._tls = tls_context(*files, settings=named) if self._url.startswith("https") else None
        self._session: aiohttp.ClientSession | None = None
        self._known: LRUCache[Hashable, Any] = LRUCache(_KEPT_SCHEMAS)
        self._refused: TTLCache[Hashable, str] = TTLCache(_KEPT_SCHEMAS, _REFUSAL_SECONDS)
        self._pending: dict[Hashable, asyncio.Future[Any]] = {}

    @classmethod
    def configured(cls, settings: RegistrySettings) -> Self | None:
        """It connects at its first use, and must then be closed."""
        return cls(settings) if settings.registry_url else None

    async def close(self) -> None:
        for pending in self._pending.values():
            pending.cancel()
        if self._session:
            await self._session.close()

    async def compiled(self, schema_id: int | str, compile_: Callable[[RegisteredSchema], T]) -> T:
        """What `compile_` makes of the schema with this id or GUID, made once. It may raise ValueError."""
        key = schema_id, compile_
        found: T | None = self._known.get(key)
        return found if found is not None else await self._once(key, lambda: self._compile(schema_id, compile_))

    async def register(self, subject: str, kind: str, text: str) -> int:
        """The schema's id. One that is there already is only looked up, which needs no right to write."""
        key = subject, text
        found: int | None = self._known.get(key)
        return found if found is not None else await self._once(key, lambda: self._register(subject, kind, text))

    async def _once(self, key: Hashable, fetch: Callable[[], Awaitable[T]]) -> T:
        """Callers that want the same thing at the same time share one request."""
        if refusal := self._refused.get(key):
            raise Invalid(refusal)
        if key not in self._pending:
            self._pending[key] = asyncio.ensure_future(fetch())
            self._pending[key].add_done_callback(lambda done: self._settle(key, done))
        found: T = await asyncio.shield(self._pending[key])
        return found

    def _settle(self, key: Hashable, done: asyncio.Future[Any]) -> None:
        del self._pending[key]
        if done.cancelled():
            return
        if (error := done.exception()) is None:
            self._known[key] = done.result()
        elif isinstance(error, Invalid):
            self._refused[key] = error.error.message

    async def _compile(self, schema_id: int | str, compile_: Callable[[RegisteredSchema], T]) -> T:
        path = f"/schemas/{'ids' if isinstance(schema_id, int) else 'guids'}/{schema_id}"
        reply = await self._ask(_SchemaReply, path, f"The registry has no schema {schema_id}")
        references: dict[str, str] = {}
        await self._follow(reply, references, set())
        try:
            return compile_(RegisteredSchema(reply.kind or "AVRO", reply.text, references))
        except ValueError as error:
            raise Invalid(f"The registry's schema {schema_id} cannot be used: {error}") from None

    async def _follow(self, schema: _SchemaReply, found: dict[str, str], seen: set[str]) -> None:
        for each in schema.references or ():
            if each.name not in seen:
                seen.add(each.name)
                if len(seen) > MOST_REFERENCES:
                    raise Invalid(f"The schema has more than {MOST_REFERENCES:,} references.")
                path = f"/subjects/{quote(each.subject, safe='')}/versions/{each.version}"
                missing = f"The registry has no version {each.version} of {each.subject}, which the schema needs"
                reply = await self._ask(_SchemaReply, path, missing)
                await self._follow(reply, found, seen)
                found[each.name] = reply.text

    async def _register(self, subject: str, kind: str, text: str) -> int:
        path, body = f"/subjects/{quote(subject, safe='')}", {"schemaType": kind, "schema": text}
        refused = f"The registry refuses the schema for {subject}"
        try:
            return (await self._ask(_IdReply, path, refused, body)).id
        except Invalid:
            return (await self._ask(_IdReply, f"{path}/versions", refused, body)).id

    async def _ask(self, kind: type[Reply], path: str, refusal: str, body: Mapping[str, str] | None = None) -> Reply:
        import aiohttp  # It is slow to import, and most commands never ask a registry.

        self._session = self._session or aiohttp.ClientSession(
            headers=_headers(self._settings), timeout=aiohttp.ClientTimeout(total=TIMEOUT_SECONDS)
        )
        # A version that was soft-deleted still describes the events that were written with it.
        method, query = ("POST", {}) if body else ("GET", {"format": "serialized", "deleted": "true"})
        try:
            async with self._session.request(
                method, self._url + path, params=query, json=body, ssl=self._tls or True, allow_redirects=False
            ) as response:
                if response.status == 200:
                    return kind.model_validate_json(await response.read())
                problem = await response.json(content_type=None) if response.status in (404, *_REFUSED) else None
        except (ValidationError, ValueError) as error:
            if not isinstance(error, aiohttp.ClientError):
                raise Unavailable(f"{self._url} does not answer as a schema registry does.") from error
            raise Unavailable(f"The schema registry at {self._url} cannot be reached: {error}") from error
        except (aiohttp.ClientError, TimeoutError) as error:
            cause = str(error) or "it timed out"
            raise Unavailable(f"The schema registry at {self._url} cannot be reached: {cause}") from error
        # A 404 without the registry's own code comes from a proxy or a wrong URL, and must not condemn every event.
        if isinstance(problem, dict) and (problem.get("error_code") in _NOT_FOUND or (body and response.status != 404)):
            raise Invalid(f"{refusal}: {str(problem.get('message'))[:500]}")
        raise Unavailable(f"The schema registry at {self._url} answers {response.status} {response.reason}.")


def _headers(settings: RegistrySettings) -> dict[str, str]:
    headers = {"Accept": f"{_MEDIA_TYPE}, application/json", "Content-Type": _MEDIA_TYPE}
    if settings.registry_token:
        headers["Authorization"] = f"Bearer {settings.registry_token.get_secret_value().strip()}"
    elif settings.registry_password:
        pair = f"{settings.registry_username}:{settings.registry_password.get_secret_value()}"
        headers["Authorization"] = f"Basic {b64encode(pair.encode()).decode()}"
    return headers
