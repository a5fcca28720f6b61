"""Routes for what the key's tenant has used, and what it may."""

from datetime import date
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from veche_consumers.api.backend import Backend
from veche_consumers.api.requests import TheBackend, TheCaller, read_message
from veche_consumers.api.responses import exchange, reply
from veche_pipeline.access.tenants import TenantAccess
from veche_pipeline.core.names import check_name
from veche_schemas.v1.tenant_pb2 import TenantLimits, UsageReport

router = APIRouter(prefix="/v1", tags=["usage"])


@router.get("/usage", **exchange(UsageReport))
async def get_usage(
    backend: TheBackend,
    caller: TheCaller,
    since: Annotated[date | None, Query(description="The first day, in UTC. By default, that of the month.")] = None,
    until: Annotated[date | None, Query(description="The last day. By default, today.")] = None,
    team: Annotated[str, Query(description="Only this team's.")] = "",
    daily: Annotated[bool, Query(description="A line for each day.")] = False,
) -> Response:
    """Tasks, model calls, tokens and cost, by team."""
    check_name(team, "team")
    return reply(await _tenant(backend).usage(caller, since=since, until=until, team=team, daily=daily))


@router.get("/limits", **exchange(TenantLimits))
async def get_limits(backend: TheBackend, caller: TheCaller) -> Response:
    """The tenant's limits, what it has spent in this period, and how many of its tasks wait."""
    return reply(await _tenant(backend).limits(caller))


@router.put("/limits", **exchange(TenantLimits, takes=TenantLimits))
async def set_limits(request: Request, backend: TheBackend, caller: TheCaller) -> Response:
    """Replaces all of the tenant's limits. One that is left out is lifted."""
    return reply(await _tenant(backend).set_limits(caller, await read_message(request, TenantLimits)))


def _tenant(backend: Backend) -> TenantAccess:
    return TenantAccess(backend.runtime.limits, backend.runtime.clock)
