"""Routes for memory, its review and erasure, and the rules."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from starlette.exceptions import HTTPException

from veche_consumers.api.filters import WantedMemories
from veche_consumers.api.requests import Limit, Name, TheBackend, TheCaller, read_message
from veche_consumers.api.responses import exchange, reply
from veche_pipeline.access import memory_pages
from veche_schemas.v1.api_pb2 import CheckReport, CheckRequest, MemoryHistory, MemoryPage, RecallRequest, Recollection
from veche_schemas.v1.memory_command_pb2 import Erase, ErasureReceipt, MemoryCommand, MemoryEvent
from veche_schemas.v1.memory_pb2 import Memory, Receipt

After = Annotated[int | None, Query(ge=0, lt=2**63, description="The `next` of the page before.")]

router = APIRouter(prefix="/v1", tags=["memory"])


@router.post("/memories", **exchange(Receipt, takes=Memory))
async def remember(request: Request, backend: TheBackend, caller: TheCaller) -> Response:
    """Proposes one memory. The receipt has the write policy's verdict, which may be a refusal."""
    return reply(await backend.memory.remember(caller, await read_message(request, Memory)))


@router.get("/memories", **exchange(MemoryPage))
async def list_memories(
    backend: TheBackend, caller: TheCaller, wanted: WantedMemories, after: After = None, limit: Limit = 50
) -> Response:
    """Those that meet every filter, last changed first, without the summaries of tasks. A user's key lists its own."""
    return reply(await memory_pages.recent(backend.search, caller, wanted, after=after, limit=limit))


@router.get("/memories/{id}", **exchange(MemoryHistory))
async def get_memory(backend: TheBackend, caller: TheCaller, id: Name) -> Response:
    """One memory with its history."""
    return reply(await backend.memory.history(caller, id))


@router.delete("/memories/{id}", **exchange(ErasureReceipt))
async def erase_memory(backend: TheBackend, caller: TheCaller, id: Name) -> Response:
    """Erases it for good, with its other versions, what derives from it, and the tasks that read it."""
    return await _erase(backend, caller, Erase(memory_id=id))


@router.delete("/users/{user}", **exchange(ErasureReceipt))
async def erase_user(backend: TheBackend, caller: TheCaller, user: Name) -> Response:
    """Erases every memory and task of the user, for good."""
    return await _erase(backend, caller, Erase(user=user))


async def _erase(backend: TheBackend, caller: TheCaller, target: Erase) -> Response:
    try:
        return reply((await backend.memory.execute(caller, MemoryCommand(erase=target))).erasure)
    except TimeoutError:
        advice = "The erasure has not ended, and may still be running. When it ends, GET /v1/erasures has its receipt."
        raise HTTPException(504, advice) from None


@router.post("/memory-commands", **exchange(MemoryEvent, takes=MemoryCommand))
async def command_memory(request: Request, backend: TheBackend, caller: TheCaller) -> Response:
    """Adds many memories, or approves, retracts, corrects, rates, reverts or erases. The key gives tenant and actor."""
    return reply(await backend.memory.execute(caller, await read_message(request, MemoryCommand)))


@router.get("/review", **exchange(MemoryPage))
async def list_review_queue(backend: TheBackend, caller: TheCaller, after: After = None, limit: Limit = 50) -> Response:
    """The pending and flagged memories, longest waiting first. Decide each with a memory command."""
    return reply(await memory_pages.to_review(backend.runtime.pool, caller, after=after, limit=limit))


@router.post("/recall", **exchange(Recollection, takes=RecallRequest))
async def recall(request: Request, backend: TheBackend, caller: TheCaller) -> Response:
    """The memories that a task with this question would be given. Nothing is stored."""
    return reply(await backend.memory.recall(caller, await read_message(request, RecallRequest)))


@router.post("/check", **exchange(CheckReport, takes=CheckRequest))
async def check_rules(request: Request, backend: TheBackend, caller: TheCaller) -> Response:
    """Asks the rules, over the given facts and the triples in memory. Nothing is stored."""
    return reply(await backend.memory.check(caller, await read_message(request, CheckRequest)))
