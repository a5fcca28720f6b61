"""What every request passes on its way in and out."""

import time
from dataclasses import dataclass

from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from veche_consumers.api.problems import problem_response
from veche_pipeline.core import metrics

_HEADERS = {
    # With Trusted Types required and no policy allowed, the browser itself refuses to turn a string into markup.
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'; trusted-types 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}


class BrokenOff(Exception):
    """Ends a response that has begun, so that its client sees it as incomplete. Whoever raises it logs why."""


@dataclass(frozen=True)
class Edge:
    app: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # Decoded, the id "chat/41" would be two segments.
        scope["path"] = scope["raw_path"].decode(errors="replace")
        started, status = time.perf_counter(), 0

        async def send_with_headers(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        try:
            await self.app(scope, receive, send_with_headers)
        except ClientDisconnect:
            return
        except BrokenOff:
            pass  # The server closes the connection of a response that is left unfinished.
        except Exception as error:
            if status:
                raise
            await problem_response(error)(scope, receive, send_with_headers)
        route = getattr(scope.get("route"), "name", "other")
        metrics.HTTP_REQUESTS.labels(route, status).inc()
        metrics.HTTP_SECONDS.labels(route).observe(time.perf_counter() - started)
