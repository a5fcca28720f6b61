"""Speaks to one MCP server over Streamable HTTP."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass
from typing import TypeVar, cast

import httpx2
import structlog
from mcp import Client, MCPError, types
from mcp.client.streamable_http import streamable_http_client
from pydantic_core import to_json

from veche_pipeline.models.chat.request import Json, ToolDeclaration
from veche_pipeline.tools.mcp.settings import McpServerSettings
from veche_schemas.errors import Failure, Unavailable
from veche_schemas.v1.error_pb2 import ERROR_CODE_INTERNAL

T = TypeVar("T")

MOST_BYTES = 8 * 2**20

_TURNED_AWAY = (429, 503)

log = structlog.get_logger()
# The library logs replies that it cannot parse, and whole URLs. Its errors reach us as exceptions too.
for _name in ("mcp.client", "client", "httpx2"):
    logging.getLogger(_name).setLevel(logging.CRITICAL)


@dataclass(frozen=True)
class McpOutput:
    text: str
    is_error: bool = False


@dataclass
class _Exchange:
    """What HTTP saw of one session. The library's errors do not say."""

    status: int = 0
    bytes_read: int = 0
    may_have_run: bool = False

    async def watch(self, response: httpx2.Response) -> None:
        if response.request.method == "POST":
            self.status = response.status_code
        assert isinstance(response.stream, httpx2.AsyncByteStream)
        response.stream = _LimitedStream(response.stream, self)


class _LimitedStream(httpx2.AsyncByteStream):
    def __init__(self, stream: httpx2.AsyncByteStream, exchange: _Exchange) -> None:
        self._stream = stream
        self._exchange = exchange

    async def __aiter__(self) -> AsyncIterator[bytes]:
        async for chunk in self._stream:
            self._exchange.bytes_read += len(chunk)
            if self._exchange.bytes_read > MOST_BYTES:
                raise httpx2.ReadError("the reply is too large")
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()


class McpClient:
    """Each request has a session of its own, so a server can carry no state from one tenant's task to another's."""

    def __init__(self, name: str, settings: McpServerSettings) -> None:
        self._name = name
        self._settings = settings
        self._tls = httpx2.create_ssl_context()
        # Uncompressed, so that the limit on bytes is a limit on memory.
        self._headers = {"User-Agent": "veche", "Accept-Encoding": "identity"}
        self._headers |= {header: value.get_secret_value() for header, value in settings.headers.items()}
        if settings.key:
            self._headers["Authorization"] = f"Bearer {settings.key.get_secret_value()}"

    async def list_tools(self) -> list[ToolDeclaration]:
        async def every_page(client: Client) -> list[ToolDeclaration]:
            pages = [await client.list_tools()]
            while cursor := pages[-1].next_cursor:
                pages.append(await client.list_tools(cursor=cursor))
            tools = (tool for page in pages for tool in page.tools)
            return [ToolDeclaration(tool.name, tool.description or "", tool.input_schema) for tool in tools]

        return await self._in_session(every_page, _Exchange())

    async def call_tool(self, tool: str, arguments: Json, meta: Json) -> McpOutput:
        exchange = _Exchange()

        async def call(client: Client) -> McpOutput:
            exchange.status, exchange.may_have_run = 0, True
            try:
                result = await client.call_tool(tool, arguments, meta=cast("types.RequestParamsMeta", meta))
            except MCPError as error:
                if error.code != types.INVALID_PARAMS:
                    raise
                return McpOutput(error.message, is_error=True)
            return McpOutput(_text_of(result), result.is_error)

        return await self._in_session(call, exchange)

    async def _in_session(self, work: Callable[[Client], Awaitable[T]], exchange: _Exchange) -> T:
        http = httpx2.AsyncClient(
            headers=self._headers, verify=self._tls, timeout=None, event_hooks={"response": [exchange.watch]}
        )
        transport = streamable_http_client(str(self._settings.url), http_client=http, max_sse_event_size=None)
        # With no callbacks, the server cannot ask for a model, a person or files. Nor are its schemas evaluated here.
        client = Client(transport, validate_tool_results=False, cache=None)
        try:
            async with asyncio.timeout(self._settings.timeout_seconds), http, client:
                return await work(client)
        except Exception as error:
            cause = _first(error)
            log.warning("MCP request failed", server=self._name, status=exchange.status, error=type(cause).__name__)
            raise self._explain(cause, exchange) from cause

    def _explain(self, error: BaseException, exchange: _Exchange) -> Failure | Unavailable:
        server, status = f"The MCP server {self._name}", exchange.status
        silent = isinstance(error, httpx2.TransportError | TimeoutError)
        if exchange.bytes_read > MOST_BYTES:
            trouble = f"sent more than the limit of {MOST_BYTES // 2**20} MiB."
        elif status in (401, 403):
            trouble = f"answered {status}. Check its key in VECHE_MCP_SERVERS."
        elif status in _TURNED_AWAY or (status >= 500 and not exchange.may_have_run):
            return Unavailable(f"{server} is away or busy: it answered {status}.")
        elif isinstance(error, httpx2.ConnectError) or (silent and not exchange.may_have_run):
            return Unavailable(f"{server} is away or busy: it did not answer ({type(error).__name__}).")
        elif isinstance(error, TimeoutError):
            trouble = f"did not answer within {self._settings.timeout_seconds:g} seconds."
        elif exchange.may_have_run:
            trouble = f"gave no usable result ({type(error).__name__})."
        else:
            trouble = f"answered {status}, but not in MCP. Check its URL, which usually ends in /mcp."
        return Failure(ERROR_CODE_INTERNAL, f"{server} {trouble}")


def _first(error: BaseException) -> BaseException:
    return _first(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error


def _text_of(result: types.CallToolResult) -> str:
    """Pictures and sound are left out, and a link is never followed."""
    texts = []
    for block in result.content:
        match block:
            case types.TextContent(text=text) | types.EmbeddedResource(resource=types.TextResourceContents(text=text)):
                texts.append(text)
            case types.ResourceLink():
                texts.append(f"{block.name}: {block.uri}")
    if not texts and result.structured_content is not None:
        return to_json(result.structured_content).decode()
    return "\n".join(texts)
