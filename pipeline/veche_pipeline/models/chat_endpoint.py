"""One OpenAI-compatible endpoint: its limits, its dialect and its ways of failing."""

import asyncio
import time
from dataclasses import asdict

import httpx2
import openai
import structlog
from pydantic import ValidationError

from veche_pipeline.models.chat_reply import Completion, storable
from veche_pipeline.models.chat_request import Dialect, Request
from veche_pipeline.models.chat_settings import ChatSettings, EndpointSettings
from veche_schemas.errors import Failure, Unavailable
from veche_schemas.v1.error_pb2 import ERROR_CODE_MODEL

_PATH = "/chat/completions"
_WORTH_WAITING_FOR = frozenset({408, 409, 429})
_ADVICE = {
    401: "Check the API key.",
    403: "Check the API key.",
    404: "Check the model's name, and that the URL ends as the provider says, usually in /v1.",
}

log = structlog.get_logger()


class _Client(openai.AsyncOpenAI):
    @property
    def default_headers(self) -> dict[str, str | openai.Omit]:
        """The usual ones describe this machine, carry OPENAI_* variables to any server, and are slow to merge."""
        return {"Content-Type": "application/json", "User-Agent": "veche"}


class Endpoint:
    def __init__(self, address: EndpointSettings, settings: ChatSettings) -> None:
        self.default_model = address.model
        base = httpx2.URL(str(address.url))
        self._url = str(base.copy_with(path=f"{base.path.rstrip('/').removesuffix(_PATH)}{_PATH}"))
        self._client = _Client(
            base_url=str(address.url),
            # Never None: the client would then send OPENAI_API_KEY to whatever server this is.
            api_key=address.key.get_secret_value() if address.key else "none",
            timeout=settings.model_timeout_seconds,
            http_client=openai.DefaultAioHttpClient(
                limits=httpx2.Limits(max_connections=settings.model_concurrency), follow_redirects=False
            ),
        )
        self._slots = asyncio.Semaphore(settings.model_concurrency)
        self._gap_seconds = 60 / settings.model_calls_per_minute if settings.model_calls_per_minute else 0
        self._turnstile = asyncio.Lock()
        self._last_start = float("-inf")
        self._dialects: dict[str, Dialect] = {}

    async def aclose(self) -> None:
        await self._client.close()

    async def complete(self, request: Request) -> Completion:
        """Raises Unavailable after the client's own retries, which honour Retry-After, and Failure on a refusal."""
        dialect = known = self._dialects.get(request.model) or Dialect()
        while True:
            try:
                completion = await self._post(dialect.body(request))
            except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
                plainer = dialect.after(error.message, request)
                if plainer is None:
                    raise Failure(ERROR_CODE_MODEL, f"The model refused the request: {error.message[:300]}") from error
                dialect = plainer
            else:
                if dialect is not known and dialect != self._dialects.get(request.model):
                    self._dialects[request.model] = dialect
                    log.warning("the model needs a plainer request", model=request.model, **asdict(dialect))
                return completion

    async def _post(self, body: bytes) -> Completion:
        try:
            async with self._slots:
                if self._gap_seconds:
                    await self._take_turn()
                # A body of bytes and a raw response skip the client's walks over its parameter and reply types.
                response = await self._client.post(self._url, content=body, cast_to=httpx2.Response)
            return Completion.model_validate_json(storable(response.content.decode(errors="replace")))
        except (openai.BadRequestError, openai.UnprocessableEntityError):
            raise
        except openai.APIStatusError as error:
            answered = f"The model endpoint answered {error.status_code}."
            if error.status_code >= 500 or error.status_code in _WORTH_WAITING_FOR:
                raise Unavailable(answered) from error
            raise Failure(ERROR_CODE_MODEL, f"{answered} {_ADVICE.get(error.status_code, '')}".strip()) from error
        except openai.APIConnectionError as error:
            raise Unavailable(f"The model endpoint did not answer: {error.message}") from error
        except ValidationError as error:
            raise Failure(ERROR_CODE_MODEL, "The model endpoint's reply is not a chat completion.") from error

    async def _take_turn(self) -> None:
        # Under a lock, rather than by booking times ahead, so that a cancelled call leaves no unused turn behind.
        async with self._turnstile:
            await asyncio.sleep(max(0, self._last_start + self._gap_seconds - time.monotonic()))
            self._last_start = time.monotonic()
