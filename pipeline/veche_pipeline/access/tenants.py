"""A tenant's usage and limits, as far as one caller may read and set them."""

from dataclasses import dataclass
from datetime import date

from veche_pipeline.core.callers import Caller, Forbidden
from veche_pipeline.core.clock import Clock
from veche_pipeline.ledger.limits import LimitStore
from veche_pipeline.ledger.usage import usage_report
from veche_schemas.v1.api_pb2 import RIGHT_LIMIT, RIGHT_READ, Right
from veche_schemas.v1.tenant_pb2 import TenantLimits, UsageReport


@dataclass(frozen=True)
class TenantAccess:
    store: LimitStore
    clock: Clock

    async def usage(
        self, caller: Caller, *, since: date | None, until: date | None, team: str, daily: bool
    ) -> UsageReport:
        caller.require(RIGHT_READ)
        if caller.user:
            raise Forbidden("Usage sums up all users, so it needs a key with no one user.")
        if team and not caller.may_use(team):
            raise Forbidden("This caller may not use that team.", field="team")
        teams, until = [team] if team else caller.teams, until or self.clock().date()
        return await usage_report(
            self.store.pool, since=since, until=until, tenant=caller.tenant, teams=teams, daily=daily
        )

    async def limits(self, caller: Caller) -> TenantLimits:
        _require_whole_tenant(caller, RIGHT_READ)
        return await self.store.of(caller.tenant, self.clock())

    async def set_limits(self, caller: Caller, limits: TenantLimits) -> TenantLimits:
        _require_whole_tenant(caller, RIGHT_LIMIT)
        caller.check_tenant(limits.tenant)
        limits.tenant = caller.tenant
        await self.store.set(limits)
        return await self.store.of(caller.tenant, self.clock())


def _require_whole_tenant(caller: Caller, right: Right.ValueType) -> None:
    caller.require(right)
    if caller.user or caller.teams:
        raise Forbidden("Limits hold for the whole tenant, so they need a key with no one user or team.")
