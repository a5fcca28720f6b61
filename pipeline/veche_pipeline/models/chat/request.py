"""A request to a language model, and the forms in which endpoints accept it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from pydantic_core import to_json

from veche_pipeline.models.permit import Permit

Json = dict[str, Any]


@dataclass(frozen=True)
class ChatRequest:
    model: str
    messages: Sequence[Json]
    max_tokens: int
    json_schema: Json
    temperature: float | None = None
    tools: Sequence[Json] = ()
    permit: Permit | None = None


@dataclass(frozen=True)
class Dialect:
    """The form of request that one model accepts. The prompt states the schema too, so any of them can work."""

    response_format: Literal["json_schema", "json_object"] | None = "json_schema"
    length_limit: str = "max_tokens"
    takes_tools: bool = True

    def body(self, request: ChatRequest) -> bytes:
        body: Json = {"model": request.model, "messages": request.messages, self.length_limit: request.max_tokens}
        if request.temperature is not None:
            body["temperature"] = request.temperature
        # Many servers cannot call a tool while held to a schema, so a request has one or the other.
        if request.tools and self.takes_tools:
            body["tools"] = request.tools
        elif self.response_format:
            schema = {"json_schema": request.json_schema} if self.response_format == "json_schema" else {}
            body["response_format"] = {"type": self.response_format, **schema}
        return to_json(body)

    def after(self, complaint: str, request: ChatRequest) -> "Dialect | None":
        """The next form to try, if there is one."""
        if self.length_limit == "max_tokens" and "max_completion_tokens" in complaint:
            return replace(self, length_limit="max_completion_tokens")
        if request.tools and self.takes_tools:
            return replace(self, takes_tools=False) if _lacks_tools(complaint) else None
        if self.response_format:
            return replace(self, response_format="json_object" if self.response_format == "json_schema" else None)
        return None


def _lacks_tools(complaint: str) -> bool:
    """As in "this model does not support tools" or "tool choice requires --enable-auto-tool-choice"."""
    return "tool" in complaint.lower() and ("support" in complaint or "requires" in complaint)
