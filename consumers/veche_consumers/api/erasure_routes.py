"""Routes for what comes before and after an erasure: its preview and its receipt."""

from typing import Annotated

from fastapi import APIRouter, Path, Query, Response

from veche_consumers.api.backend import Backend
from veche_consumers.api.requests import Limit, TheBackend, TheCaller
from veche_consumers.api.responses import exchange, reply
from veche_pipeline.access.erasures import ErasureAccess
from veche_pipeline.memory.erasure.records import ErasureRecords
from veche_schemas.errors import Invalid
from veche_schemas.v1.erasure_pb2 import ErasurePage, ErasurePreview, ErasureRecord
from veche_schemas.v1.memory_command_pb2 import Erase

_REVISIONS_END = 2**63 - 1

router = APIRouter(prefix="/v1", tags=["erasure"])


@router.get("/erasure-preview", **exchange(ErasurePreview))
async def preview_erasure(
    backend: TheBackend,
    caller: TheCaller,
    user: Annotated[str, Query(description="The user to erase.")] = "",
    memory_id: Annotated[str, Query(description="Or else, the memory to erase.")] = "",
) -> Response:
    """What erasing a user or a memory would remove. Nothing changes."""
    if bool(user) == bool(memory_id):
        raise Invalid("Give exactly one of `user` and `memory_id`.")
    return reply(await _erasures(backend).preview(caller, Erase(user=user) if user else Erase(memory_id=memory_id)))


@router.get("/erasures", **exchange(ErasurePage))
async def list_erasures(
    backend: TheBackend,
    caller: TheCaller,
    user: Annotated[str, Query(description="Only the erasures of this user.")] = "",
    after: Annotated[int | None, Query(ge=1, le=_REVISIONS_END, description="The `next` of the page before.")] = None,
    limit: Limit = 50,
) -> Response:
    """Every erasure with its receipt, newest first. Retention never removes them."""
    return reply(await _erasures(backend).page(caller, user=user, after=after, limit=limit))


@router.get("/erasures/{revision}", **exchange(ErasureRecord))
async def get_erasure(
    backend: TheBackend, caller: TheCaller, revision: Annotated[int, Path(ge=0, lt=_REVISIONS_END)]
) -> Response:
    """One erasure, by the `revision` in its receipt."""
    return reply(await _erasures(backend).find(caller, revision))


def _erasures(backend: Backend) -> ErasureAccess:
    pool = backend.runtime.pool
    return ErasureAccess(pool, backend.memory, ErasureRecords(pool, backend.runtime.clock))
