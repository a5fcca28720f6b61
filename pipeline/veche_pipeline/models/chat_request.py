"""A request to a language model, and the forms in which endpoints accept it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from pydantic_core import to_json

Json = dict[str, Any]


@dataclass(frozen=True)
class Request:
    model: str
    messages: Sequence[Json]
    max_tokens: int
    temperature: float | None = None
    json_schema: Json | None = None
    tools: Sequence[Json] = ()


@dataclass(frozen=True)
class Dialect:
    """The form of request that one model accepts. The prompt states the schema too, so any of them can work."""

    response_format: Literal["json_schema", "json_object"] | None = "json_schema"
    length_limit: str = "max_tokens"

    def body(self, request: Request) -> bytes:
        body: Json = {"model": request.model, "messages": request.messages, self.length_limit: request.max_tokens}
        if request.temperature is not None:
            body["temperature"] = request.temperature
        if request.tools:
            body["tools"] = request.tools
        if request.json_schema and self.response_format:
            schema = {"json_schema": request.json_schema} if self.response_format == "json_schema" else {}
            body["response_format"] = {"type": self.response_format, **schema}
        return to_json(body)

    def after(self, complaint: str, request: Request) -> "Dialect | None":
        """The next form to try, if there is one."""
        if self.length_limit == "max_tokens" and "max_completion_tokens" in complaint:
            return replace(self, length_limit="max_completion_tokens")
        if request.json_schema and self.response_format:
            return replace(self, response_format="json_object" if self.response_format == "json_schema" else None)
        return None
