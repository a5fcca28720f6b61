"""Reads a chat completion. The official client's response models cost more than the call."""

from typing import Annotated, Any

from pydantic import BaseModel, Field, JsonValue
from pydantic_core import to_json

from veche_pipeline.models.chat.reply import Ending, ModelMessage, ModelReply, TokenCounts, ToolCall

_Count = Annotated[int, Field(ge=0, le=100_000_000)]
_REASONING = ("reasoning_content", "reasoning", "reasoning_details")


class _Function(BaseModel):
    name: str
    arguments: JsonValue = None  # The protocol says a string of JSON. Some servers send the object itself.


class _Call(BaseModel, extra="allow"):
    id: str | None = None
    type: str | None = None
    function: _Function

    def as_tool_call(self) -> ToolCall:
        given = self.function.arguments
        arguments = given if isinstance(given, str) else to_json(given).decode()
        return ToolCall(id=self.id or "", name=self.function.name, arguments=arguments, provider_data=_extras(self))


class _Chunk(BaseModel):
    type: str = "text"
    text: str = ""


class _Said(BaseModel, extra="allow"):
    role: str | None = None
    content: str | list[_Chunk] | None = None  # Mistral's reasoning models send chunks of thinking and of text.
    refusal: str | None = None
    tool_calls: list[_Call] | None = None

    @property
    def text(self) -> str:
        if isinstance(self.content, list):
            return "".join(chunk.text for chunk in self.content if chunk.type == "text")
        return self.content or ""


class _Choice(BaseModel):
    message: _Said = Field(default_factory=_Said)  # Gemini leaves it out when its filter stops the reply.
    finish_reason: str | None = None


class _OutputDetails(BaseModel):
    reasoning_tokens: _Count | None = None


class _Usage(BaseModel):
    prompt_tokens: _Count | None = None
    completion_tokens: _Count | None = None
    total_tokens: _Count | None = None
    completion_tokens_details: _OutputDetails | None = None

    def counts(self) -> TokenCounts | None:
        if not self.prompt_tokens or (self.completion_tokens is None and not self.total_tokens):
            return None
        return TokenCounts(input=self.prompt_tokens, output=(self.completion_tokens or 0) + self._only_in_total())

    def shows_thinking(self) -> bool:
        details = self.completion_tokens_details
        return bool(self._only_in_total() or (details and details.reasoning_tokens))

    def _only_in_total(self) -> int:
        """Gemini and xAI bill for thinking, but leave it out of `completion_tokens`."""
        return max(0, (self.total_tokens or 0) - (self.prompt_tokens or 0) - (self.completion_tokens or 0))


class Completion(BaseModel):
    model: str | None = None
    system_fingerprint: str | None = None
    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | None = None

    def as_reply(self) -> ModelReply:
        said = self.choices[0].message
        message = ModelMessage(text=said.refusal or said.text)
        if said.tool_calls:
            message.tool_calls = tuple(call.as_tool_call() for call in said.tool_calls)
            message.provider_data = _extras(said)
        tokens = self.usage.counts() if self.usage else None
        return ModelReply(message=message, ending=self._ending(), tokens=tokens, model=self.model)

    def _ending(self) -> Ending:
        said, reason = self.choices[0].message, self.choices[0].finish_reason or ""
        if said.refusal or reason.startswith(("content_filter", "refusal")):
            return "refused"
        if reason != "length":
            return "finished"
        thought = (
            (self.usage and self.usage.shows_thinking())
            or any(getattr(said, field, None) for field in _REASONING)
            or isinstance(said.content, list)
            or said.text.lstrip().startswith("<think")
            or not (said.text.strip() or said.tool_calls)
        )
        return "thinking" if thought else "length"


def read_as_first_recorded(completion: dict[str, Any]) -> tuple[ModelReply, str]:
    """Release 0.1.0 journalled the completion itself. Its tasks replay as they ran, with the two endings that it knew.

    The text is what that release estimated the reply's tokens from.
    """
    choice, reply = completion["choices"][0], Completion.model_validate(completion).as_reply()
    reply.ending = "length" if choice.get("finish_reason") == "length" else "finished"
    return reply, to_json(choice["message"]).decode()


def _extras(part: BaseModel) -> dict[str, JsonValue] | None:
    return {key: value for key, value in (part.model_extra or {}).items() if value is not None} or None
