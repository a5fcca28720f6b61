"""A model call as a step's journal holds it."""

from dataclasses import dataclass
from typing import Any, Self

from pydantic import TypeAdapter
from pydantic_core import from_json

from veche_pipeline.models.chat.openai.completion import read_as_first_recorded
from veche_pipeline.models.chat.reply import ModelMessage, ModelReply
from veche_pipeline.text import estimate_tokens


@dataclass(slots=True)
class RecordedModelCall:
    reply: ModelReply | None = None
    refusal: str | None = None  # Why there is no reply. It is recorded so that a replay fails as the task did.
    was_silent: bool | None = None  # The refusal is ours: the agent gave up waiting.
    max_tokens: int = 0  # The limit that the reply had.
    estimated_output: int = 0  # In tokens, when the provider gave no counts.

    @classmethod
    def of(cls, reply: ModelReply, max_tokens: int) -> Self:
        return cls(reply=reply, max_tokens=max_tokens, estimated_output=0 if reply.tokens else _estimate(reply.message))

    @classmethod
    def decode(cls, entry: bytes) -> "RecordedModelCall":
        stored = from_json(entry)
        return cls._upgraded(stored["completion"]) if "completion" in stored else _RECORD.validate_python(stored)

    def encode(self) -> bytes:
        return _RECORD.dump_json(self, exclude_none=True)

    @classmethod
    def _upgraded(cls, completion: dict[str, Any]) -> Self:
        reply, said = read_as_first_recorded(completion)
        return cls(reply=reply, estimated_output=estimate_tokens(said))


_RECORD = TypeAdapter(RecordedModelCall)


def _estimate(said: ModelMessage) -> int:
    return estimate_tokens(said.text) + sum(estimate_tokens(call.name + call.arguments) for call in said.tool_calls)
