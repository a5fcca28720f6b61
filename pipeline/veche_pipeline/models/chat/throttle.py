"""Limits how hard one process presses one endpoint, whatever its provider."""

import asyncio
import time

from veche_pipeline.core.fair_semaphore import FairSemaphore
from veche_pipeline.models.chat.protocol import ChatModel
from veche_pipeline.models.chat.reply import ModelReply
from veche_pipeline.models.chat.request import ChatRequest


class Throttled:
    def __init__(self, model: ChatModel, *, concurrency: int, calls_per_minute: float | None) -> None:
        self._model = model
        self._slots = FairSemaphore(concurrency)
        self._gap_seconds = 60 / calls_per_minute if calls_per_minute else 0
        self._turnstile = asyncio.Lock()
        self._last_start = float("-inf")

    async def complete(self, request: ChatRequest) -> ModelReply:
        async with self._slots:
            if self._gap_seconds:
                await self._take_turn()
            return await self._model.complete(request)

    async def _take_turn(self) -> None:
        # Under a lock, rather than by booking times ahead, so that a cancelled call leaves no unused turn behind.
        async with self._turnstile:
            await asyncio.sleep(max(0, self._last_start + self._gap_seconds - time.monotonic()))
            self._last_start = time.monotonic()
