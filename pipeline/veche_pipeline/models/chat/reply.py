"""What a language model replied, in no provider's format. Journals store these, so fields may only be added."""

import re
from dataclasses import dataclass
from typing import Literal

from pydantic import JsonValue

# Escapes that are whole come first, so that the last group sees only half an emoji or a NUL.
_ESCAPES = re.compile(r"(\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w)|\\ud[89a-f]\w\w|\\u0000", re.IGNORECASE)

Ending = Literal[
    "finished",
    "length",  # It reached `max_tokens` while it wrote.
    "thinking",  # It reached `max_tokens`, and thinking took some or all of them.
    "refused",  # The model or its provider's filter declined. The text, if there is any, says why.
    "prompt_cut",  # The server dropped part of the prompt, so the reply is not to be trusted.
]


def storable(json_text: str) -> str:
    """The same JSON with U+FFFD for each character that Protobuf or Postgres would refuse."""
    return _ESCAPES.sub(lambda escape: escape[1] or "\ufffd", json_text) if "\\u" in json_text else json_text


@dataclass(slots=True, kw_only=True)
class ToolCall:
    id: str = ""
    name: str
    arguments: str  # JSON, as the model wrote it.
    provider_data: dict[str, JsonValue] | None = None


@dataclass(slots=True, kw_only=True)
class ModelMessage:
    text: str = ""
    tool_calls: tuple[ToolCall, ...] = ()
    # What the provider wants back with this turn, such as reasoning or a signature. Only its adapter knows the keys.
    provider_data: dict[str, JsonValue] | None = None


@dataclass(slots=True, kw_only=True)
class TokenCounts:
    input: int
    output: int  # Thinking included.


@dataclass(slots=True, kw_only=True)
class ModelReply:
    message: ModelMessage
    ending: Ending = "finished"
    tokens: TokenCounts | None = None  # None when the provider gave no counts.
    model: str | None = None  # As the provider names it.
    without_tools: bool = False  # The provider would not take the request's tools, so the model was asked without.
