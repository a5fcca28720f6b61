"""The route for the audit export."""

from collections.abc import AsyncIterator

import structlog
from fastapi import APIRouter, Request, Response
from starlette.exceptions import HTTPException
from starlette.responses import StreamingResponse

from veche_consumers.api.edge import BrokenOff
from veche_consumers.api.filters import TeamName, ThePeriod, User
from veche_consumers.api.requests import TheBackend, TheCaller, valid_key
from veche_consumers.api.responses import exchange
from veche_pipeline.access.audit.formats import Format, encode
from veche_pipeline.access.audit.records import audit_records
from veche_schemas.v1.audit_pb2 import AuditRecord

_MEDIA_TYPES = {"jsonl": "application/jsonl", "csv": "text/csv"}

log = structlog.get_logger()
router = APIRouter(prefix="/v1", tags=["audit"])

_streamed = exchange(AuditRecord)
_done = _streamed["responses"][200]
_done["content"] = {_MEDIA_TYPES["jsonl"]: _done["content"]["application/json"], _MEDIA_TYPES["csv"]: {}}


@router.get("/audit", **_streamed)
async def export_audit(
    *,
    request: Request,
    backend: TheBackend,
    caller: TheCaller,
    period: ThePeriod,
    user: User = "",
    team: TeamName = "",
    format: Format = "jsonl",
) -> Response:
    """The period's tasks, rulings, reviews, erasures and activations, oldest first. A fault breaks the connection."""
    records = audit_records(backend.runtime.pool, caller, period, user=user, team=team)
    headers = {"Content-Disposition": f'attachment; filename="audit.{format}"', "X-Accel-Buffering": "no"}
    chunks = _while_allowed(request, caller.tenant, encode(records, format))
    return StreamingResponse(chunks, media_type=_MEDIA_TYPES[format], headers=headers)


async def _while_allowed(request: Request, tenant: str, chunks: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    """An export must not outlast its key, and one that is cut short must not end as if it were whole."""
    async for chunk in chunks:
        try:
            await valid_key(request)
        except HTTPException as refusal:
            log.warning("an audit export was broken off", tenant=tenant, cause=refusal.detail)
            raise BrokenOff from None
        yield chunk
