"""Routes for tasks and escalations."""

import time
from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.sse import format_sse_event
from google.protobuf.message import Message
from starlette.responses import StreamingResponse

from veche_consumers.api.filters import WantedTasks
from veche_consumers.api.problems import problem_of
from veche_consumers.api.requests import (
    USUAL_WAIT_SECONDS,
    Limit,
    Name,
    TheBackend,
    TheCaller,
    Wait,
    read_message,
    valid_key,
)
from veche_consumers.api.responses import exchange, reply
from veche_pipeline.access import task_pages
from veche_pipeline.access.escalations import add_reasons
from veche_schemas.json_form import to_json
from veche_schemas.v1.api_pb2 import Progress, Ruling, TaskPage
from veche_schemas.v1.result_pb2 import Result
from veche_schemas.v1.task_command_pb2 import Feedback
from veche_schemas.v1.task_pb2 import Task
from veche_schemas.v1.trace_pb2 import Trace

_HEARTBEAT_SECONDS = 10

After = Annotated[str, Query(description="The `next` of the page before.")]

router = APIRouter(prefix="/v1", tags=["tasks"])

_streamed = exchange(Progress)
_streamed["responses"][200]["content"] = {"text/event-stream": {}}


@router.post("/tasks", **exchange(Result, takes=Task))
async def submit_task(
    request: Request, backend: TheBackend, caller: TheCaller, wait: Wait = USUAL_WAIT_SECONDS
) -> Response:
    """The task goes on if the caller does not wait. The key gives its tenant, and an id is made if it has none."""
    handle = await backend.tasks.submit(caller, await read_message(request, Task))
    return reply(await backend.tasks.outcome(handle, wait_seconds=wait))


@router.get("/tasks", **exchange(TaskPage))
async def list_tasks(
    *,
    backend: TheBackend,
    caller: TheCaller,
    wanted: WantedTasks,
    status: task_pages.StatusName | None = None,
    after: After = "",
    limit: Limit = 50,
) -> Response:
    """Those that meet every filter, newest first."""
    return reply(await task_pages.recent(backend.search, caller, wanted, status=status, after=after, limit=limit))


@router.get("/tasks/{id}", **exchange(Result))
async def get_result(backend: TheBackend, caller: TheCaller, id: Name, wait: Wait = 0) -> Response:
    """The task's result, or its progress while it has none."""
    return reply(await backend.tasks.outcome(await backend.tasks.find(caller, id), wait_seconds=wait))


@router.get("/tasks/{id}/events", **_streamed)
async def stream_progress(request: Request, backend: TheBackend, caller: TheCaller, id: Name) -> Response:
    """Server-sent events: `progress` whenever it changes, and last a `result` or a `problem`."""
    updates = backend.tasks.follow(await backend.tasks.find(caller, id))
    return StreamingResponse(
        _events(request, updates), media_type="text/event-stream", headers={"X-Accel-Buffering": "no"}
    )


@router.get("/tasks/{id}/trace", **exchange(Trace))
async def get_trace(backend: TheBackend, caller: TheCaller, id: Name) -> Response:
    """What the task read, what each role did, and its result."""
    return reply(await backend.tasks.trace(await backend.tasks.find(caller, id)))


@router.post("/tasks/{id}/cancel", **exchange(Result))
async def cancel_task(backend: TheBackend, caller: TheCaller, id: Name, wait: Wait = USUAL_WAIT_SECONDS) -> Response:
    """The result's status says whether the request came in time."""
    return reply(await backend.tasks.outcome(await backend.tasks.cancel(caller, id), wait_seconds=wait))


@router.post("/tasks/{id}/feedback", **exchange(None, takes=Feedback))
async def give_feedback(request: Request, backend: TheBackend, caller: TheCaller, id: Name) -> Response:
    """Says whether the result was right. The first feedback on a task stands, and the team learns from it."""
    await backend.tasks.give_feedback(caller, id, await read_message(request, Feedback))
    return Response(status_code=204)


@router.get("/escalations", **exchange(TaskPage))
async def list_escalations(
    backend: TheBackend, caller: TheCaller, wanted: WantedTasks, after: After = "", limit: Limit = 50
) -> Response:
    """The escalated tasks that nobody has decided, newest first, each with what it waits for."""
    page = await task_pages.escalated(backend.search, caller, wanted, after=after, limit=limit)
    return reply(await add_reasons(page, backend.tasks, caller))


@router.post("/escalations/{id}/ruling", **exchange(Result, takes=Ruling))
async def decide_escalation(
    request: Request, backend: TheBackend, caller: TheCaller, id: Name, wait: Wait = USUAL_WAIT_SECONDS
) -> Response:
    """Runs the task again, as a new one that has the ruling. The result is the new task's."""
    handle = await backend.tasks.decide(caller, id, await read_message(request, Ruling))
    return reply(await backend.tasks.outcome(handle, wait_seconds=wait))


async def _events(request: Request, updates: AsyncIterator[Result | Progress]) -> AsyncIterator[bytes]:
    last, repeat_at = None, 0.0
    try:
        async for update in updates:
            if update != last or time.monotonic() > repeat_at:
                await valid_key(request)  # A stream must not outlast its key.
                last, repeat_at = update, time.monotonic() + _HEARTBEAT_SECONDS
                yield _event(update)
    except Exception as error:
        yield _event(problem_of(error))


def _event(message: Message) -> bytes:
    return format_sse_event(event=message.DESCRIPTOR.name.lower(), data_str=to_json(message))
