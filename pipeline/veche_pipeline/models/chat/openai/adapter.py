"""One OpenAI-compatible endpoint as a ChatModel."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import asdict

import structlog
from pydantic import ValidationError

from veche_pipeline.models.chat.openai.completion import Completion
from veche_pipeline.models.chat.openai.context_window import was_cut
from veche_pipeline.models.chat.openai.dialect import Dialect
from veche_pipeline.models.chat.protocol import ChatModel
from veche_pipeline.models.chat.reply import ModelReply, storable
from veche_pipeline.models.chat.request import ChatRequest, Json
from veche_pipeline.models.chat.settings import ChatSettings, EndpointSettings
from veche_pipeline.models.provider import Provider
from veche_pipeline.models.refusals import Refused, stated_error
from veche_schemas.errors import Failure, Unavailable
from veche_schemas.v1.error_pb2 import ERROR_CODE_MODEL

_MALFORMED = (400, 422)
_FIRST_TRY = Dialect()

log = structlog.get_logger()


@asynccontextmanager
async def open_openai(address: EndpointSettings, settings: ChatSettings) -> AsyncIterator[ChatModel]:
    seconds, connections = settings.model_timeout_seconds, settings.model_concurrency
    provider = Provider(address.url, "/chat/completions", address.key, seconds=seconds, connections=connections)
    try:
        yield _ChatCompletions(provider, address.extra_body)
    finally:
        await provider.close()


class _ChatCompletions:
    def __init__(self, provider: Provider, extra_body: Json) -> None:
        self._provider = provider
        self._extra_body = extra_body
        # By model and tools, so that one tool which a server dislikes does not cost other agents theirs.
        self._dialects: dict[tuple[str, ...], Dialect] = {}

    async def complete(self, request: ChatRequest) -> ModelReply:
        key = (request.model, *(tool.name for tool in request.tools))
        dialect = known = self._dialects.get(key, _FIRST_TRY)
        while True:
            try:
                content = await self._provider.post(dialect.body(request, self._extra_body), request.permit)
                break
            except Refused as refusal:
                dialect = _plainer(dialect, request, refusal)
        if dialect is not known and dialect != self._dialects.get(key):
            self._dialects[key] = dialect
            log.warning("the model needs a plainer request", model=request.model, **asdict(dialect))
        completion = _read(content.decode(errors="replace"))
        reply = completion.as_reply()
        if dialect.tools == "refused":
            reply.without_tools = True
        if reply.tokens and was_cut(request, reply.tokens.input, completion.system_fingerprint):
            reply.ending = "prompt_cut"
        return reply


def _read(body: str) -> Completion:
    try:
        return Completion.model_validate_json(storable(body))
    except ValidationError as invalid:
        # Gateways such as OpenRouter answer 200 early, and put their provider's error in the body.
        if (error := stated_error(body)) is None:
            raise Failure(ERROR_CODE_MODEL, "The model endpoint's reply is not a chat completion.") from invalid
        if isinstance(error.code, int) and Refused(error.code, body).is_transient:
            raise Unavailable(f"The model endpoint's provider is away or busy: it answered {error.code}.") from invalid
        raise _refusal(body) from invalid


def _plainer(dialect: Dialect, request: ChatRequest, refusal: Refused) -> Dialect:
    """Raises Failure when no other form of the request could help."""
    if refusal.status not in _MALFORMED:
        raise Failure(ERROR_CODE_MODEL, f"The model endpoint {refusal.explanation}") from refusal
    if plainer := dialect.after(refusal.body, request):
        return plainer
    raise _refusal(refusal.body) from refusal


def _refusal(body: str) -> Failure:
    error = stated_error(body)
    return Failure(ERROR_CODE_MODEL, f"The model refused the request: {(error.message if error else body)[:300]}")
