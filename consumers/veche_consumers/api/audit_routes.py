"""The route for the audit export."""

from fastapi import APIRouter, Response
from starlette.responses import StreamingResponse

from veche_consumers.api.filters import TeamName, ThePeriod, User
from veche_consumers.api.requests import TheBackend, TheCaller
from veche_consumers.api.responses import exchange
from veche_pipeline.access.audit.formats import Format, encode
from veche_pipeline.access.audit.records import audit_records
from veche_schemas.v1.audit_pb2 import AuditRecord

_MEDIA_TYPES = {"jsonl": "application/jsonl", "csv": "text/csv"}

router = APIRouter(prefix="/v1", tags=["audit"])

_streamed = exchange(AuditRecord)
_done = _streamed["responses"][200]
_done["content"] = {_MEDIA_TYPES["jsonl"]: _done["content"]["application/json"], _MEDIA_TYPES["csv"]: {}}


@router.get("/audit", **_streamed)
async def export_audit(
    *,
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
    return StreamingResponse(encode(records, format), media_type=_MEDIA_TYPES[format], headers=headers)
