"""The language model endpoints of one process."""

from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field

from veche_pipeline.core.tracing import is_tracing
from veche_pipeline.models.chat.openai.adapter import open_openai
from veche_pipeline.models.chat.protocol import ChatModel
from veche_pipeline.models.chat.settings import ChatSettings, EndpointSettings
from veche_pipeline.models.chat.throttle import Throttled
from veche_pipeline.models.chat.traced import Traced
from veche_schemas.errors import CannotStart, Failure
from veche_schemas.v1.error_pb2 import ERROR_CODE_MODEL

__all__ = ["ADAPTERS", "Chat", "ChatSettings", "Endpoint", "open_chat"]

Adapter = Callable[[EndpointSettings, ChatSettings], AbstractAsyncContextManager[ChatModel]]

# By the name that an endpoint's `api` gives.
ADAPTERS: dict[str, Adapter] = {"openai": open_openai}


@dataclass(frozen=True)
class Endpoint:
    client: ChatModel
    default_model: str
    # The models that have spent a reply's limit on thinking, so that later calls leave room for it from the start.
    thinking_models: set[str] = field(default_factory=set)


@dataclass(frozen=True)
class Chat:
    endpoints: Mapping[str | None, Endpoint]

    def endpoint(self, name: str | None) -> Endpoint:
        """None is the default endpoint."""
        if name not in self.endpoints:
            raise Failure(ERROR_CODE_MODEL, f"VECHE_MODEL_ENDPOINTS has no endpoint named {name!r}.")
        return self.endpoints[name]


@asynccontextmanager
async def open_chat(settings: ChatSettings) -> AsyncIterator[Chat | None]:
    """None when no endpoint is set. Nothing connects until the first call."""
    async with AsyncExitStack() as stack:
        endpoints: dict[str | None, Endpoint] = {}
        for name, address in settings.every_endpoint().items():
            if address.api not in ADAPTERS:
                setting = f"VECHE_MODEL_ENDPOINTS, {name}" if name else "VECHE_MODEL_API"
                raise CannotStart(f"{setting}: there is no API {address.api!r}. Veche speaks {', '.join(ADAPTERS)}.")
            model = await stack.enter_async_context(ADAPTERS[address.api](address, settings))
            client = Throttled(
                Traced(model, address) if is_tracing() else model,
                concurrency=settings.model_concurrency,
                calls_per_minute=settings.model_calls_per_minute,
            )
            endpoints[name] = Endpoint(client, address.model)
        yield Chat(endpoints) if endpoints else None
