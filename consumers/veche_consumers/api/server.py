"""The listening server, from start to a clean stop."""

import asyncio
import logging
import socket
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from functools import partial

import uvicorn

from veche_consumers.api.app import open_app
from veche_consumers.api.backend import Backend
from veche_consumers.api.problems import log_fault
from veche_consumers.api.transports import EmbeddedTransport
from veche_consumers.kafka.health import Health, serve_probes
from veche_pipeline.core.retry import every, is_transient
from veche_schemas.errors import CannotStart

# Only `BrokenOff` leaves a response unfinished, and its cause is in the log already.
logging.getLogger("uvicorn.error").addFilter(lambda record: "without completing response" not in str(record.msg))


class _Uvicorn(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Uvicorn would raise the signal again on its way out, which ends the process with the stores still open."""
        yield


def listen(host: str, port: int) -> socket.socket:
    try:
        family, _, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        return socket.create_server(address, family=family, backlog=2048)
    except OSError as error:
        raise CannotStart(f"Cannot listen on {host}:{port}: {error.strerror}. See --host and --port.") from error


@asynccontextmanager
async def serving(backend: Backend, listener: socket.socket) -> AsyncIterator[None]:
    """On the way out, requests and tasks get time to finish."""
    settings = backend.runtime.settings
    health = Health(settings.stall_seconds, backend.runtime.steps.is_working, started=True)
    async with AsyncExitStack() as stack:
        # Only on request, since a worker on the same machine has the default port.
        if "metrics_port" in settings.model_fields_set:
            await stack.enter_async_context(serve_probes(health, settings.metrics_host, settings.metrics_port))
        config = uvicorn.Config(
            await stack.enter_async_context(open_app(backend)),
            ws="none",
            lifespan="off",
            log_config=None,
            access_log=False,
            server_header=False,
            proxy_headers=False,
            # Longer than the usual load balancer keeps an idle connection, so that it never reuses a closed one.
            timeout_keep_alive=75,
            timeout_graceful_shutdown=int(settings.drain_seconds),
        )
        server = _Uvicorn(config)
        running = asyncio.create_task(server.serve([listener]))
        works: list[Callable[[], Awaitable[None]]] = [backend.transport.do_chores, backend.search.run]
        works.append(backend.runtime.memory.purger.catch_up)  # This process holds copies of memories too.
        if isinstance(backend.transport, EmbeddedTransport):  # With Kafka, the workers do these.
            works += backend.runtime.shadowing.run, backend.transport.start_waiting_tasks
            works.append(backend.transport.maintain_memory)
        chores = [asyncio.create_task(every(settings.sweep_seconds, partial(_do_chores, work))) for work in works]
        try:
            yield
        finally:
            until = time.monotonic() + settings.drain_seconds
            health.stopping = server.should_exit = True
            for chore in chores:
                chore.cancel()
            await running
            if not settings.kafka:
                await backend.transport.background.finish(until - time.monotonic())


async def _do_chores(work: Callable[[], Awaitable[None]]) -> None:
    """A chore that fails must not take the API with it, or one bad memory would keep it down through every restart."""
    try:
        await work()
    except Exception as error:
        if is_transient(error):
            raise
        log_fault(error)
