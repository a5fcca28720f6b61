"""API keys. Only a hash is stored, and every request looks it up, so a revocation holds at once in every process."""

import hashlib
import re
import secrets
from dataclasses import dataclass, field
from datetime import UTC

from asyncpg import Record

from veche_pipeline.access.refusals import NotFound
from veche_pipeline.access.sql import SQL
from veche_pipeline.core.actors import actor
from veche_pipeline.core.callers import Caller
from veche_pipeline.core.clock import Clock
from veche_pipeline.core.names import check_name, require_names
from veche_pipeline.database.pool import Pool
from veche_schemas.errors import Invalid
from veche_schemas.v1.api_pb2 import RIGHT_ASK, RIGHT_READ, RIGHT_REVIEW, ApiKey
from veche_schemas.v1.memory_pb2 import SENSITIVITY_INTERNAL, SOURCE_OPERATOR, SOURCE_USER

_SECRET = re.compile(r"veche_(?P<id>[0-9a-f]{8})_[\w-]{43}", re.ASCII)


def is_key(credential: str) -> bool:
    """Whether it is meant as one of Veche's keys, valid or not."""
    return credential.startswith("veche_")


def caller_of(key: ApiKey) -> Caller:
    return Caller(
        key.tenant,
        key.highest_source,
        key.may_assert_facts,
        user=key.user,
        rights=frozenset(key.rights),
        clearance=key.clearance,
        projects=frozenset(key.projects),
        sessions=frozenset(key.sessions),
        teams=frozenset(key.teams),
        name=actor(key.name, f"oidc {key.subject}" if key.subject else f"key {key.id}"),
    )


def complete_grants(key: ApiKey) -> None:
    """Adds the defaults and the implied rights. Raises Invalid for grants that do not go together."""
    require_names(key, "name", "tenant")
    check_name(key.user, "user")
    for grants, names in (("projects", key.projects), ("sessions", key.sessions)):
        if names and not key.user:
            raise Invalid("are granted only to a key for one user. Any other reaches them all.", field=grants)
        for name in names:
            check_name(name, grants)
    for team in key.teams:
        check_name(team, "teams", required=True)
    key.highest_source = key.highest_source or SOURCE_USER
    key.clearance = key.clearance or SENSITIVITY_INTERNAL
    if RIGHT_REVIEW in key.rights and key.highest_source != SOURCE_OPERATOR:
        raise Invalid("the right 'review' needs the source 'operator'", field="rights")
    # An answer shows memory, and so does a review.
    implied = {RIGHT_READ} if {RIGHT_ASK, RIGHT_REVIEW} & {*key.rights} else set()
    key.rights[:] = sorted({*key.rights, *implied})


@dataclass(frozen=True)
class Keys:
    pool: Pool
    clock: Clock
    _temporary: dict[bytes, ApiKey] = field(default_factory=dict)

    async def create(self, key: ApiKey) -> str:
        """Completes and stores the key, and returns its secret, which cannot be had again. Raises Invalid."""
        secret = self._issue(key)
        await self.pool.execute(
            SQL["create_key"],
            *(key.id, _digest(secret), key.name, key.tenant, key.user, [*key.rights]),
            *(key.highest_source, key.clearance, key.may_assert_facts, key.created_at.ToDatetime(UTC)),
            key.expires_at.ToDatetime(UTC) if key.HasField("expires_at") else None,
            *([*key.projects], [*key.sessions], [*key.teams]),
        )
        return secret

    def create_temporary(self, key: ApiKey) -> str:
        """As `create`, for a key that only this process knows and that ends with it."""
        secret = self._issue(key)
        self._temporary[_digest(secret)] = key
        return secret

    async def find(self, secret: str) -> ApiKey | None:
        """None for a key that is unknown, expired or revoked."""
        if not _SECRET.fullmatch(secret):
            return None
        if temporary := self._temporary.get(digest := _digest(secret)):
            return temporary
        row = await self.pool.fetchrow(SQL["find_key"], digest, self.clock())
        return _key(row) if row else None

    async def all(self, tenant: str | None = None) -> list[ApiKey]:
        return [_key(row) for row in await self.pool.fetch(SQL["list_keys"], tenant)]

    async def revoke(self, id_or_secret: str) -> ApiKey:
        """Safe to repeat. Whoever finds a leaked key need not know which part of it is the id."""
        found = _SECRET.fullmatch(id_or_secret)
        row = await self.pool.fetchrow(SQL["revoke_key"], found["id"] if found else id_or_secret, self.clock())
        if row is None:
            raise NotFound("key")
        return _key(row)

    def _issue(self, key: ApiKey) -> str:
        complete_grants(key)
        key.id = secrets.token_hex(4)
        key.created_at.FromDatetime(self.clock())
        return f"veche_{key.id}_{secrets.token_urlsafe(32)}"


def _digest(secret: str) -> bytes:
    return hashlib.sha256(secret.encode()).digest()


def _key(row: Record) -> ApiKey:
    fields = {name: value for name, value in row.items() if name in ApiKey.DESCRIPTOR.fields_by_name}
    return ApiKey(**fields, user=row["user_id"])
