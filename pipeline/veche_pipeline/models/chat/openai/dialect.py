"""Writes a request in the form that one model accepts, and learns that form from the server's complaints."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Literal, assert_never

from pydantic_core import to_json

from veche_pipeline.models.chat.reply import ModelMessage, ToolCall
from veche_pipeline.models.chat.request import ChatRequest, Json, Message, ReplySchema, ToolResult, UserMessage

_Format = Literal["schema", "schema_without_bounds", "json_object", "prompt_alone"]

_PLAINER: dict[_Format, _Format] = {
    "schema": "schema_without_bounds",
    "schema_without_bounds": "json_object",
    "json_object": "prompt_alone",
}
# Anthropic refuses a schema that has these. Replies are checked against the whole schema in any case.
_BOUNDS = frozenset({
    "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf",
    "minLength", "maxLength", "minItems", "maxItems", "uniqueItems",
})  # fmt: skip


@dataclass(frozen=True)
class Dialect:
    """The prompt states the schema too, so every form can work."""

    reply_format: _Format = "schema"
    length_limit: str = "max_tokens"
    tools: Literal["taken", "taken_without_reasoning", "refused"] = "taken"

    def body(self, request: ChatRequest, extra: Json) -> bytes:
        messages = [{"role": "system", "content": request.instructions}, *map(_message, request.messages)]
        body: Json = {**extra, "model": request.model, "messages": messages, self.length_limit: request.max_tokens}
        if request.temperature is not None:
            body["temperature"] = request.temperature
        # Many servers cannot call a tool while held to a schema, so a request has one or the other.
        if request.tools and self.tools != "refused":
            body["tools"] = [{"type": "function", "function": tool} for tool in request.tools]
            if self.tools == "taken_without_reasoning":
                body["reasoning_effort"] = "none"
        elif self.reply_format != "prompt_alone":
            return b'%b,"response_format":%b}' % (to_json(body)[:-1], _encoded(request.schema, self.reply_format))
        return to_json(body)

    def after(self, complaint: str, request: ChatRequest) -> "Dialect | None":
        """The next form to try, if there is one."""
        if self.length_limit == "max_tokens" and "max_completion_tokens" in complaint:
            return replace(self, length_limit="max_completion_tokens")
        if request.tools and self.tools != "refused":
            if "reasoning_effort" in complaint and self.tools == "taken_without_reasoning":
                return replace(self, tools="refused")
            if not _objects_to_tools(complaint):
                return None
            return replace(self, tools="taken_without_reasoning" if "reasoning_effort" in complaint else "refused")
        return replace(self, reply_format=_PLAINER[self.reply_format]) if self.reply_format in _PLAINER else None


@lru_cache(maxsize=256)
def _encoded(reply: ReplySchema, form: _Format) -> bytes:
    """An agent's schema is the same on every call, and costs more to encode than the rest of a short request."""
    if form == "json_object":
        return to_json({"type": "json_object"})
    schema = reply.schema if form == "schema" else _without_bounds(reply.schema)
    return to_json({"type": "json_schema", "json_schema": {"name": reply.name, "strict": True, "schema": schema}})


def _message(message: Message) -> Json:
    match message:
        case UserMessage():
            return {"role": "user", "content": message.text}
        case ToolResult():
            return {"role": "tool", "tool_call_id": message.call_id, "content": message.text}
        case ModelMessage():
            calls = {"tool_calls": [*map(_call, message.tool_calls)]} if message.tool_calls else {}
            return {**(message.provider_data or {}), "role": "assistant", "content": message.text, **calls}
        case _:
            assert_never(message)


def _call(call: ToolCall) -> Json:
    function = {"name": call.name, "arguments": call.arguments}
    return {**(call.provider_data or {}), "id": call.id, "type": "function", "function": function}


def _without_bounds(part: Any) -> Any:
    if isinstance(part, list):
        return [*map(_without_bounds, part)]
    if not isinstance(part, dict):
        return part
    # A bound's value is a number, which tells it from a property that a team has named "minimum".
    return {key: _without_bounds(each) for key, each in part.items() if key not in _BOUNDS or isinstance(each, dict)}


def _objects_to_tools(complaint: str) -> bool:
    """As in "this model does not support tools" or "tool choice requires --enable-auto-tool-choice"."""
    said = complaint.lower()
    return ("tool" in said or "function call" in said) and any(
        word in said for word in ("support", "requires", "not enabled")
    )
