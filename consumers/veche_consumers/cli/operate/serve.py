"""`veche serve`."""

import asyncio
import ipaddress
import signal
from typing import Annotated

from cyclopts import Parameter, validators

from veche_consumers.api.backend import Backend, open_backend
from veche_consumers.api.server import listen, serving
from veche_consumers.api_settings import ApiSettings
from veche_consumers.cli.output import out, plain
from veche_consumers.runtime import open_runtime
from veche_consumers.settings import Settings, read
from veche_consumers.telemetry import configure_logs, exporting_spans
from veche_pipeline.access.sql import SQL
from veche_pipeline.core.callers import EVERY_RIGHT
from veche_schemas.errors import CannotStart
from veche_schemas.v1.api_pb2 import ApiKey
from veche_schemas.v1.memory_pb2 import SENSITIVITY_RESTRICTED, SOURCE_OPERATOR


async def serve(
    *,
    host: str = "127.0.0.1",
    port: Annotated[int, Parameter(validator=validators.Number(gte=0, lte=65535))] = 8080,
    tenant: str | None = None,
) -> int:
    """Serve the HTTP API, the console and MCP. Without VECHE_KAFKA, also run the roles.

    Parameters
    ----------
    host
        The address to listen on. Beyond loopback, put a proxy with TLS in front.
    port
        The port. Zero picks a free one.
    tenant
        The tenant of the sign-in link, which is printed on loopback without Kafka. By default, the one last in use.
    """
    settings, limits = read(Settings), read(ApiSettings)
    configure_logs(settings.log_level)
    with listen(host, port) as listener, exporting_spans():
        address, port, *_ = listener.getsockname()
        # Elsewhere the output goes to a log, where no key belongs.
        with_link = not settings.kafka and ipaddress.ip_address(address).is_loopback
        if tenant and not with_link:
            raise CannotStart("--tenant is for the sign-in link, which is printed only on loopback without Kafka.")
        if settings.kafka:
            settings = settings.model_copy(update={"team": None})  # The workers' team is the one that answers.
        async with open_runtime(settings) as runtime, open_backend(runtime, limits) as backend:
            if not settings.kafka:
                await runtime.services.models.warm()
            url = f"http://{f'[{address}]' if ':' in address else address}:{port}"
            signing_in = (
                await _sign_in_link(backend, url, tenant) if with_link else "Get a key with `veche key create`."
            )
            async with serving(backend, listener):
                stopped = asyncio.Event()
                for stop in (signal.SIGTERM, signal.SIGINT):
                    asyncio.get_running_loop().add_signal_handler(stop, stopped.set)
                team = await runtime.teams.current()
                further = "".join(f", {name}" for name in (await runtime.teams.names())[1:])
                teams = f"teams {team.name} (the default){further}" if further else f"team {team.name}"
                out.print(plain(f"Veche serves the {teams} at {url} (API: /v1, MCP: /mcp)."), soft_wrap=True)
                out.print(plain(signing_in), soft_wrap=True)
                await stopped.wait()
    return 0


async def _sign_in_link(backend: Backend, url: str, tenant: str | None) -> str:
    key = ApiKey(
        name="sign-in link",
        tenant=tenant or await backend.runtime.pool.fetchval(SQL["latest_tenant"]) or "default",
        rights=EVERY_RIGHT,
        highest_source=SOURCE_OPERATOR,
        clearance=SENSITIVITY_RESTRICTED,
        may_assert_facts=True,
    )
    # A browser sends no fragment, so the key reaches no log.
    link = f"{url}/#key={backend.keys.create_temporary(key)}"
    return f"Sign in as an operator of the tenant {key.tenant}, with a key that lasts until this server stops:\n{link}"
