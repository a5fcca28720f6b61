"""Carries out a model's tool calls, within its contract."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from functools import partial

import structlog
from pydantic import BaseModel, Field, JsonValue, TypeAdapter, ValidationError
from pydantic_core import to_json

from veche_pipeline.core.tracing import gen_ai_span
from veche_pipeline.engines.llm.builtin_tools import BUILT_IN, AgentContext, Found
from veche_pipeline.engines.llm.mcp_tools import declare_mcp_tools
from veche_pipeline.engines.llm.replies import explain
from veche_pipeline.engines.llm.views import show_document
from veche_pipeline.models.chat.reply import ToolCall, storable
from veche_pipeline.models.chat.request import Json, ToolDeclaration
from veche_pipeline.teams.tool_catalog import describe_fault
from veche_pipeline.text.sensitive.secrets import redact
from veche_pipeline.tools.definition import Tool
from veche_pipeline.tools.mcp.names import McpToolName
from veche_schemas.errors import Failure, Unavailable
from veche_schemas.v1.envelope_pb2 import Finding
from veche_schemas.v1.error_pb2 import ERROR_CODE_INCONSISTENT, ERROR_CODE_LIMIT
from veche_schemas.v1.memory_pb2 import SOURCE_TOOL
from veche_schemas.v1.task_pb2 import Document

LONGEST_OUTPUT = 20_000

_LONGEST_ERROR = 1000
_ANY_OBJECT = TypeAdapter(Json)

log = structlog.get_logger()


class _RecordedCall(BaseModel, ser_json_bytes="base64", val_json_bytes="base64"):
    shown: JsonValue
    read: list[str] = []
    citable: bytes = b""  # A Finding with only its memories and sources.
    # Left out when empty, since a what-if compares a fresh record with an earlier one byte for byte.
    caveat: str = Field(default="", exclude_if=lambda caveat: not caveat)


class Toolbox:
    def __init__(self, caller: AgentContext, allowed: Mapping[str, Tool]) -> None:
        self._caller = caller
        self._allowed = allowed
        self._remote = {name.for_model: name for name in caller.agent.mcp_tools}
        self._declarations: list[ToolDeclaration] | None = None
        self.gathered = Finding()

    async def declarations(self) -> Sequence[ToolDeclaration]:
        """Raises Failure when an MCP server cannot give a tool that the contract lists."""
        if self._declarations is None:
            remote = await declare_mcp_tools(self._caller.step, self._caller.agent) if self._remote else []
            self._declarations = [*(tool.declaration for tool in self._allowed.values()), *remote]
        return self._declarations

    async def call(self, call: ToolCall, key: str) -> JsonValue:
        """What to tell the model. A recorded call is not run again. What claims may cite is added to `gathered`."""
        given = storable(call.arguments if call.arguments not in ("", "null") else "{}")
        run: Callable[[], Awaitable[_RecordedCall]]
        try:
            if tool := self._allowed.get(call.name):
                run = partial(self._run, tool, tool.arguments.model_validate_json(given), key)
            elif remote := self._remote.get(call.name):
                run = partial(self._run_remote, remote, _ANY_OBJECT.validate_json(given), key)
            else:
                yours = ", ".join([*self._allowed, *self._remote]) or "none"
                return {"error": f"There is no such tool. Yours are: {yours}."}
        except ValidationError as error:
            return {"error": explain(error)}

        async def produce() -> bytes:
            with gen_ai_span(
                "execute_tool", call.name, {"gen_ai.tool.name": call.name, "gen_ai.tool.type": "function"}
            ):
                record = await run()
            step.journal.read(record.read)  # Before the record is stored, so that an erasure can find it.
            return record.model_dump_json().encode()

        step = self._caller.step
        record = _RecordedCall.model_validate_json(await step.journal.once(f"{self._caller.agent.name}/{key}", produce))
        step.journal.read(record.read)
        if record.caveat:
            step.add_caveat(record.caveat)
        self.gathered.MergeFromString(record.citable)
        return record.shown

    async def _run(self, tool: Tool, arguments: BaseModel, key: str) -> _RecordedCall:
        try:
            found = (
                await tool(self._caller, arguments) if tool.name in BUILT_IN else await self._run_own(tool, arguments)
            )
        except Failure as failure:
            return _RecordedCall(shown={"error": _without_memories(failure)})
        assert isinstance(found, Found)
        return self._record(found, tool.name, key)

    async def _run_own(self, tool: Tool, arguments: BaseModel) -> Found:
        try:
            returned = await tool(self._caller, arguments)
            text = returned if isinstance(returned, str) else to_json(returned).decode()
        except Unavailable:
            raise
        except Exception as error:
            log.warning("tool failed", tool=tool.name, error=type(error).__name__)
            return Found({"error": redact(describe_fault(error))})
        return await _as_evidence(text)

    async def _run_remote(self, name: McpToolName, arguments: Json, key: str) -> _RecordedCall:
        """The server checks the arguments. A call that may have had an effect is recorded, so it is not sent again."""
        try:
            output = await self._caller.step.services.mcp.call(name, arguments, self._caller.task)
        except Failure as failure:
            caveat = f"{self._caller.agent.name} got no result from {name}. {failure}"
            return _RecordedCall(shown={"error": str(failure)}, caveat=caveat)
        found = await _as_evidence(output.text)
        if output.is_error:
            return _RecordedCall(shown={"error": found.citable[:_LONGEST_ERROR]})
        return self._record(found, str(name), key)

    def _record(self, found: Found, tool: str, key: str) -> _RecordedCall:
        citable, shown = Finding(memories=found.memories), found.shown
        if found.citable:
            envelope = self._caller.step.envelope
            ref = f"{tool}#{envelope.round}.{envelope.part}.{key.rpartition('/')[2]}"
            citable.sources.append(Document(id=ref, title=tool, text=found.citable, source=SOURCE_TOOL))
            shown = {"result": shown} if shown else {}
            shown["document"] = show_document(citable.sources[0])
        return _RecordedCall.model_construct(shown=shown, read=[*found.read], citable=citable.SerializeToString())


async def _as_evidence(text: str) -> Found:
    clean = await asyncio.to_thread(redact, text[: 2 * LONGEST_OUTPUT].encode(errors="replace").decode())
    note = f"Cut to {LONGEST_OUTPUT} characters." if len(text) > LONGEST_OUTPUT else "" if text else "Nothing."
    return Found(note, citable=clean[:LONGEST_OUTPUT].replace("\0", "\ufffd"))


def _without_memories(failure: Failure) -> str:
    """The reasoner's own message may quote memories that the agent may not read, and that an erasure would miss."""
    if failure.error.code == ERROR_CODE_INCONSISTENT:
        return "These facts contradict the rules or what is known."
    if failure.error.code == ERROR_CODE_LIMIT:
        return "This has more consequences than the rules may draw. Ask for less."
    return str(failure)
