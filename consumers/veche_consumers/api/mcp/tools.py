"""The tools. None approves, corrects or erases: that is for people, whatever the key allows."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from google.protobuf.message import Message
from mcp import types

from veche_consumers.api.backend import Backend
from veche_consumers.api.message_schemas import input_schema
from veche_consumers.api.requests import USUAL_WAIT_SECONDS
from veche_pipeline.core.callers import Caller
from veche_schemas.v1.api_pb2 import RIGHT_ASK, RIGHT_READ, RIGHT_REMEMBER, CheckRequest, RecallRequest, Right
from veche_schemas.v1.memory_pb2 import Memory
from veche_schemas.v1.result_pb2 import Result
from veche_schemas.v1.task_pb2 import Task

_SCOPE = ("team", "user", "project", "session")


@dataclass(frozen=True)
class McpTool:
    description: str
    right: Right.ValueType
    takes: type[Message]
    required: tuple[str, ...]
    optional: tuple[str, ...]
    call: Callable[[Backend, Caller, Any], Awaitable[Message]]

    def listing(self, name: str) -> types.Tool:
        return types.Tool(
            name=name,
            description=self.description,
            input_schema=input_schema(self.takes, required=self.required, optional=self.optional),
            annotations=types.ToolAnnotations(read_only_hint=self.right == RIGHT_READ, destructive_hint=False),
        )


async def _ask(backend: Backend, caller: Caller, task: Task) -> Message:
    return await backend.tasks.outcome(await backend.tasks.submit(caller, task), wait_seconds=USUAL_WAIT_SECONDS)


async def _get_result(backend: Backend, caller: Caller, wanted: Result) -> Message:
    handle = await backend.tasks.find(caller, wanted.task_id, field="task_id")
    return await backend.tasks.outcome(handle, wait_seconds=USUAL_WAIT_SECONDS)


TOOLS = {
    "ask": McpTool(
        "Have the team answer a question from memory, the given documents and the rules. The result has a "
        "short_answer, an answer, and claims with their quotes. A claim's basis says whether it is quoted, proved, "
        "observed, computed or inferred. The status says when there is no answer; `nearest` holds none. A reply "
        "without a status means that the task is still running: pass its task_id to get_result. Facts alone, about "
        "the task's id, give the team's typed output, with its reasons in output_proofs.",
        RIGHT_ASK,
        Task,
        (),
        ("question", "documents", "facts", "ask", "id", "type", *_SCOPE),
        _ask,
    ),
    "get_result": McpTool(
        "Wait for the result of an earlier task. A reply without a status means that it is still running.",
        RIGHT_READ,
        Result,
        ("task_id",),
        (),
        _get_result,
    ),
    "recall": McpTool(
        "Find the memories that bear on a question, best first, with the constraints that are in force.",
        RIGHT_READ,
        RecallRequest,
        ("question",),
        ("limit", *_SCOPE),
        lambda backend, caller, request: backend.memory.recall(caller, request),
    ),
    "remember": McpTool(
        "Propose one memory. Give the source truthfully: 'user' for what the user said, 'model' for your own "
        "conclusion. The status in the reply says whether it is active, waits for review, or was refused.",
        RIGHT_REMEMBER,
        Memory,
        ("text", "kind", "source"),
        ("key", "source_ref", "facts", "sensitivity", "observed_at", "expires_at", "id", *_SCOPE),
        lambda backend, caller, memory: backend.memory.remember(caller, memory),
    ),
    "check_rules": McpTool(
        "Ask the team's rules, over the given facts and those in memory. Each ask is true, false or unknown, with its "
        "proof, and whatever the rules forbid is listed under violations, and what they "
        "would hand to a person under escalations. No language model is involved.",
        RIGHT_READ,
        CheckRequest,
        ("ask",),
        ("facts", *_SCOPE),
        lambda backend, caller, request: backend.memory.check(caller, request),
    ),
}
