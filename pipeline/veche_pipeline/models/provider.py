"""POSTing JSON to one route of a model provider's server.

This is aiohttp alone, since the official client spends four times its CPU time on every call.
"""

from __future__ import annotations

import asyncio
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING
from urllib.request import getproxies, proxy_bypass

from pydantic import HttpUrl, SecretStr
from yarl import URL

from veche_pipeline.core.retry import backoff
from veche_pipeline.models.permit import Permit
from veche_pipeline.models.refusals import Refused
from veche_schemas.errors import Unavailable

if TYPE_CHECKING:
    import aiohttp


_TRIES = 3
_LONGEST_WAIT_SECONDS = 120
_NUMBER = re.compile(r"\d+(\.\d+)?")


class ProviderAway(Unavailable):
    def __init__(self, host: str | None, trouble: str) -> None:
        super().__init__(f"The endpoint at {host} is away or busy: it {trouble}.")
        self.trouble = trouble  # Without the host, so that a task's sender may be told.


class Provider:
    def __init__(self, base: HttpUrl, route: str, key: SecretStr | None, *, seconds: float, connections: int) -> None:
        url = URL(str(base))
        self._url = url.with_path(f"{url.path.rstrip('/').removesuffix(route)}{route}", keep_query=True)
        # Looked up once. aiohttp's own `trust_env` does so for every request, in a thread.
        self._proxy = _proxy_for(url)
        self._headers = {"Content-Type": "application/json", "User-Agent": "veche"}
        if key:
            self._headers["Authorization"] = f"Bearer {key.get_secret_value().strip()}"
        self._seconds, self._connections = seconds, connections
        self._session: aiohttp.ClientSession | None = None

    async def post(self, body: bytes, permit: Permit | None = None) -> bytes:
        """Tries a few times, honouring Retry-After, and then raises Unavailable. It follows no redirect."""
        import aiohttp  # Slow to import, and the extractive engine does without it.

        from veche_pipeline.models.permitted_body import PermittedBody

        self._session = self._session or aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=self._connections),
            cookie_jar=aiohttp.DummyCookieJar(),
            headers=self._headers,
            timeout=aiohttp.ClientTimeout(total=self._seconds),
        )
        waits = backoff(first_seconds=0.5)
        cause: Exception | None
        for _ in range(_TRIES):
            data = PermittedBody(body, permit) if permit else body
            try:
                async with self._session.post(self._url, data=data, proxy=self._proxy, allow_redirects=False) as reply:
                    status, content = reply.status, await reply.read()
            except (aiohttp.ClientError, TimeoutError) as error:
                trouble, asked_seconds, cause = f"did not answer ({type(error).__name__})", None, error
            else:
                if status < 300:
                    return content
                if not (refusal := Refused(status, content.decode(errors="replace"))).is_transient:
                    raise refusal
                trouble, asked_seconds, cause = f"answered {status}", _retry_after(reply.headers), None
            await asyncio.sleep(next(waits) if asked_seconds is None else asked_seconds)
        raise ProviderAway(self._url.host, trouble) from cause

    async def close(self) -> None:
        if self._session:
            await self._session.close()


def _proxy_for(url: URL) -> str | None:
    """Like curl, it takes a proxy with no scheme as HTTP."""
    proxy = None if proxy_bypass(url.host or "") else getproxies().get(url.scheme)
    return f"http://{proxy}" if proxy and "://" not in proxy else proxy


def _retry_after(headers: Mapping[str, str]) -> float | None:
    for name, unit_seconds in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if _NUMBER.fullmatch(asked := headers.get(name, "")):
            return min(float(asked) * unit_seconds, _LONGEST_WAIT_SECONDS)
    return None
