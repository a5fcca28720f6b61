"""What a language model is asked, in no provider's format."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from veche_pipeline.models.chat.reply import ModelMessage
from veche_pipeline.models.permit import Permit

Json = dict[str, Any]


@dataclass(frozen=True)
class UserMessage:
    text: str


@dataclass(frozen=True)
class ToolResult:
    call_id: str
    text: str


Message = UserMessage | ModelMessage | ToolResult


@dataclass(frozen=True)
class ToolDeclaration:
    name: str
    description: str
    parameters: Json  # A JSON Schema.


@dataclass(frozen=True, eq=False)
class ReplySchema:
    """A JSON Schema that requires every key and allows no others. The instructions state it too."""

    name: str
    schema: Json


class ChatRequest(NamedTuple):
    model: str
    instructions: str
    messages: Sequence[Message]
    max_tokens: int
    schema: ReplySchema
    temperature: float | None = None
    tools: Sequence[ToolDeclaration] = ()
    permit: Permit | None = None
    estimated_tokens: int = 0  # Of the instructions and the messages.
