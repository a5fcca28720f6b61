"""The little that Veche reads of a chat completion. The client's own response models cost more than the call."""

import re

from pydantic import BaseModel, Field, JsonValue

# Escapes that are whole come first, so that the last group sees only half an emoji or a NUL.
_ESCAPES = re.compile(r"(\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w)|\\ud[89a-f]\w\w|\\u0000", re.IGNORECASE)


def storable(json_text: str) -> str:
    """The same JSON with U+FFFD for each character that Protobuf or Postgres would refuse."""
    return _ESCAPES.sub(lambda escape: escape[1] or "\ufffd", json_text) if "\\u" in json_text else json_text


class Function(BaseModel):
    name: str
    arguments: JsonValue = None  # The protocol says a string of JSON. Some servers send the object itself.


class ToolCall(BaseModel):
    id: str | None = None
    function: Function


class Said(BaseModel):
    content: str | None = None
    tool_calls: list[ToolCall] | None = None


class Choice(BaseModel):
    message: Said
    finish_reason: str | None = None


class Counts(BaseModel):
    prompt_tokens: int | None = Field(default=None, ge=0, le=100_000_000)
    completion_tokens: int | None = Field(default=None, ge=0, le=100_000_000)


class Completion(BaseModel):
    model: str | None = None
    choices: list[Choice] = Field(min_length=1)
    usage: Counts | None = None
