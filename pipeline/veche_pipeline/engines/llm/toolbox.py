"""Carries out a model's tool calls, within its contract."""

import asyncio
from collections.abc import Mapping, Sequence

import structlog
from pydantic import BaseModel, JsonValue, ValidationError
from pydantic_core import to_json

from veche_pipeline.engines.llm.builtin_tools import BUILT_IN, AgentContext, Found
from veche_pipeline.engines.llm.replies import explain
from veche_pipeline.engines.llm.views import show_document
from veche_pipeline.models.chat.reply import ToolCall, storable
from veche_pipeline.models.chat.request import ToolDeclaration
from veche_pipeline.teams.tool_catalog import describe_fault
from veche_pipeline.text.secrets import redact
from veche_pipeline.tools.definition import Tool
from veche_schemas.errors import Failure, Unavailable
from veche_schemas.v1.envelope_pb2 import Finding
from veche_schemas.v1.error_pb2 import ERROR_CODE_INCONSISTENT, ERROR_CODE_LIMIT
from veche_schemas.v1.memory_pb2 import SOURCE_TOOL
from veche_schemas.v1.task_pb2 import Document

LONGEST_OUTPUT = 20_000

log = structlog.get_logger()


class _RecordedCall(BaseModel, ser_json_bytes="base64", val_json_bytes="base64"):
    shown: JsonValue
    read: list[str] = []
    citable: bytes = b""  # A Finding with only its memories and sources.


class Toolbox:
    def __init__(self, caller: AgentContext, allowed: Mapping[str, Tool]) -> None:
        self._caller = caller
        self._allowed = allowed
        self.gathered = Finding()

    async def declarations(self) -> Sequence[ToolDeclaration]:
        return [tool.declaration for tool in self._allowed.values()]

    async def call(self, call: ToolCall, key: str) -> JsonValue:
        """What to tell the model. A recorded call is not run again. What claims may cite is added to `gathered`."""
        tool = self._allowed.get(call.name)
        if tool is None:
            return {"error": f"There is no such tool. Yours are: {', '.join(self._allowed) or 'none'}."}
        given = call.arguments if call.arguments not in ("", "null") else "{}"
        try:
            arguments = tool.arguments.model_validate_json(storable(given))
        except ValidationError as error:
            return {"error": explain(error)}

        async def run() -> bytes:
            record = await self._run(tool, arguments, f"{tool.name}#{self._ref(key)}")
            journal.read(record.read)  # Before the record is stored, so that an erasure can find it.
            return record.model_dump_json().encode()

        journal = self._caller.step.journal
        record = _RecordedCall.model_validate_json(await journal.once(f"{self._caller.agent.name}/{key}", run))
        journal.read(record.read)
        self.gathered.MergeFromString(record.citable)
        return record.shown

    def _ref(self, key: str) -> str:
        envelope = self._caller.step.envelope
        return f"{envelope.round}.{envelope.part}.{key.rpartition('/')[2]}"

    async def _run(self, tool: Tool, arguments: BaseModel, ref: str) -> _RecordedCall:
        try:
            found = (
                await tool(self._caller, arguments) if tool.name in BUILT_IN else await self._run_own(tool, arguments)
            )
        except Failure as failure:
            return _RecordedCall(shown={"error": _without_memories(failure)})
        assert isinstance(found, Found)
        citable, shown = Finding(memories=found.memories), found.shown
        if found.citable:
            citable.sources.append(Document(id=ref, title=tool.name, text=found.citable, source=SOURCE_TOOL))
            shown = {"result": shown} if shown else {}
            shown["document"] = show_document(citable.sources[0])
        return _RecordedCall.model_construct(shown=shown, read=[*found.read], citable=citable.SerializeToString())

    async def _run_own(self, tool: Tool, arguments: BaseModel) -> Found:
        try:
            returned = await tool(self._caller, arguments)
            text = returned if isinstance(returned, str) else to_json(returned).decode()
        except Unavailable:
            raise
        except Exception as error:
            log.warning("tool failed", tool=tool.name, error=type(error).__name__)
            return Found({"error": redact(describe_fault(error))})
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
