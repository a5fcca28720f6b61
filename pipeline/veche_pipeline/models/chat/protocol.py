"""All that Veche needs of a language model's provider."""

from typing import Protocol

from veche_pipeline.models.chat.reply import ModelReply
from veche_pipeline.models.chat.request import ChatRequest


class ChatModel(Protocol):
    async def complete(self, request: ChatRequest) -> ModelReply:
        """Raises Unavailable while the provider is away or busy, and Failure when asking again cannot help."""
