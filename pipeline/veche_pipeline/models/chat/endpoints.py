"""The language model endpoints of one process."""

from __future__ import annotations

from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from veche_pipeline.models.chat.settings import ChatSettings, EndpointSettings
from veche_schemas.errors import Failure
from veche_schemas.v1.error_pb2 import ERROR_CODE_MODEL

if TYPE_CHECKING:
    from veche_pipeline.models.chat.endpoint import Endpoint

__all__ = ["Chat", "ChatSettings", "open_chat"]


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
    if settings.model_url is None:
        yield None
        return
    # aiohttp is slow to import, and the extractive engine does without it.
    from veche_pipeline.models.chat.endpoint import Endpoint

    default = EndpointSettings(url=settings.model_url, model=settings.model, key=settings.model_key)
    async with AsyncExitStack() as stack:
        endpoints: dict[str | None, Endpoint] = {}
        for name, address in [(None, default), *settings.model_endpoints.items()]:
            endpoints[name] = await stack.enter_async_context(aclosing(Endpoint(address, settings)))
        yield Chat(endpoints)
