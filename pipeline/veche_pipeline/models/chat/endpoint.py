"""One OpenAI-compatible endpoint: its limits, its dialect and its ways of failing."""

import asyncio
import time
from dataclasses import asdict

import structlog
from pydantic import ValidationError

from veche_pipeline.models.chat.reply import Completion, storable
from veche_pipeline.models.chat.request import ChatRequest, Dialect
from veche_pipeline.models.chat.settings import ChatSettings, EndpointSettings
from veche_pipeline.models.permit import Permit
from veche_pipeline.models.provider import Provider, Refused
from veche_schemas.errors import Failure
from veche_schemas.v1.error_pb2 import ERROR_CODE_MODEL

_MALFORMED = (400, 422)
_ADVICE = {
    401: "Check the API key.",
    403: "Check the API key.",
    404: "Check the model's name, and that the URL ends as the provider says, usually in /v1.",
}

log = structlog.get_logger()


class Endpoint:
    def __init__(self, address: EndpointSettings, settings: ChatSettings) -> None:
        self.default_model = address.model
        seconds, connections = settings.model_timeout_seconds, settings.model_concurrency
        self._provider = Provider(
            address.url, "/chat/completions", address.key, seconds=seconds, connections=connections
        )
        self._slots = asyncio.Semaphore(settings.model_concurrency)
        self._gap_seconds = 60 / settings.model_calls_per_minute if settings.model_calls_per_minute else 0
        self._turnstile = asyncio.Lock()
        self._last_start = float("-inf")
        self._dialects: dict[str, Dialect] = {}

    async def aclose(self) -> None:
        await self._provider.close()

    async def complete(self, request: ChatRequest) -> Completion:
        """Raises Unavailable while the endpoint is away or busy, and Failure on a refusal."""
        dialect = known = self._dialects.get(request.model) or Dialect()
        while True:
            try:
                completion = await self._post(dialect.body(request), request.permit)
            except Refused as refusal:
                dialect = _plainer(dialect, request, refusal)
            else:
                if dialect is not known and dialect != self._dialects.get(request.model):
                    self._dialects[request.model] = dialect
                    log.warning("the model needs a plainer request", model=request.model, **asdict(dialect))
                return completion

    async def _post(self, body: bytes, permit: Permit | None) -> Completion:
        async with self._slots:
            if self._gap_seconds:
                await self._take_turn()
            content = await self._provider.post(body, permit)
        try:
            return Completion.model_validate_json(storable(content.decode(errors="replace")))
        except ValidationError as error:
            raise Failure(ERROR_CODE_MODEL, "The model endpoint's reply is not a chat completion.") from error

    async def _take_turn(self) -> None:
        # Under a lock, rather than by booking times ahead, so that a cancelled call leaves no unused turn behind.
        async with self._turnstile:
            await asyncio.sleep(max(0, self._last_start + self._gap_seconds - time.monotonic()))
            self._last_start = time.monotonic()


def _plainer(dialect: Dialect, request: ChatRequest, refusal: Refused) -> Dialect:
    """Raises Failure when no other form of the request could help."""
    if refusal.status not in _MALFORMED:
        advice = _ADVICE.get(refusal.status, "")
        raise Failure(ERROR_CODE_MODEL, f"The model endpoint answered {refusal.status}. {advice}".strip()) from refusal
    if plainer := dialect.after(refusal.complaint, request):
        return plainer
    raise Failure(ERROR_CODE_MODEL, f"The model refused the request: {refusal.complaint[:300]}") from refusal
