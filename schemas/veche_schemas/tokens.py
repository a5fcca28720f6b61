"""Where the tokens for SASL OAUTHBEARER come from.

A broker ends a connection when its token expires (KIP-368). aiokafka then connects again and asks for a token, and
repeats the request that was cut off, so a source only has to give a token that is good now.
"""

import asyncio
import base64
import json
import logging
import ssl
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from http.client import HTTPException
from pathlib import Path
from typing import NamedTuple
from urllib.error import HTTPError
from urllib.parse import quote_plus, urlencode

from aiokafka.abc import AbstractTokenProvider
from aiokafka.errors import KafkaConnectionError

_TIMEOUT_SECONDS = 10
_RETRY_SECONDS = 1
_SHARE_OF_LIFE_USED = 0.75
_UNSTATED_LIFE_SECONDS = 60

log = logging.getLogger(__name__)


class NoToken(KafkaConnectionError):  # type: ignore[misc]
    """aiokafka takes this for a failed connection, and tries again."""


class Token(NamedTuple):
    value: str
    life_seconds: float


class Tokens(AbstractTokenProvider):  # type: ignore[misc]
    """One token for all of a process's connections, renewed before it expires."""

    def __init__(
        self, fetch: Callable[[], Token], extensions: Mapping[str, str], clock: Callable[[], float] = time.time
    ) -> None:
        self._fetch, self._extensions, self._clock = fetch, extensions, clock
        self._lock = threading.Lock()
        self._value = self._problem = ""
        self._renew_at = self._expires_at = 0.0

    async def token(self) -> str:
        return await asyncio.to_thread(self._current)

    def extensions(self) -> Mapping[str, str]:
        return self._extensions

    def _current(self) -> str:
        with self._lock:
            if (now := self._clock()) >= self._renew_at:
                try:
                    self._value, life = self._fetch()
                except NoToken as error:
                    self._problem, self._renew_at = error.args[0], self._clock() + _RETRY_SECONDS
                    log.warning("cannot get a token for Kafka: %s", self._problem)
                else:
                    self._problem, self._renew_at, self._expires_at = "", now + _SHARE_OF_LIFE_USED * life, now + life
            if self._problem and self._clock() >= self._expires_at:
                raise NoToken(self._problem)
            return self._value


@dataclass(frozen=True)
class ClientCredentials:
    """OAuth's client credentials grant."""

    url: str
    client_id: str
    secret: str = field(repr=False)
    scope: str | None = None
    audience: str | None = None
    authorities: Path | None = None  # Trusted beside the system's.

    def __call__(self) -> Token:
        from urllib.request import Request, urlopen  # Slow to import, and few processes need it.

        form = {"grant_type": "client_credentials", "scope": self.scope, "audience": self.audience}
        request = Request(self.url, urlencode({name: value for name, value in form.items() if value}).encode())
        login = base64.b64encode(f"{quote_plus(self.client_id)}:{quote_plus(self.secret)}".encode()).decode()
        request.add_unredirected_header("Authorization", f"Basic {login}")
        context = ssl.create_default_context()
        if self.authorities:
            context.load_verify_locations(self.authorities)
        try:
            with urlopen(request, timeout=_TIMEOUT_SECONDS, context=context) as response:
                granted = json.load(response)
            return Token(granted["access_token"], float(granted.get("expires_in") or _UNSTATED_LIFE_SECONDS))
        except HTTPError as error:
            advice = " Check VECHE_KAFKA_USERNAME, _PASSWORD and _TOKEN_SCOPE." if error.code in (400, 401, 403) else ""
            raise NoToken(f"VECHE_KAFKA_TOKEN_URL answered {error.code}.{advice}") from error
        except (OSError, HTTPException) as error:
            raise NoToken(f"VECHE_KAFKA_TOKEN_URL cannot be reached: {getattr(error, 'reason', error)}") from error
        except (ValueError, KeyError, TypeError) as error:
            raise NoToken("VECHE_KAFKA_TOKEN_URL did not answer with an access_token in JSON.") from error


@dataclass(frozen=True)
class TokenFile:
    """A file that something else keeps fresh, such as a projected service account token. Each connection reads it."""

    path: Path

    def __call__(self) -> Token:
        try:
            words = self.path.read_text("utf-8-sig").split()
        except (OSError, UnicodeError) as error:
            raise NoToken(f"VECHE_KAFKA_TOKEN_FILE cannot be read: {error}") from error
        if len(words) != 1:
            raise NoToken(f"VECHE_KAFKA_TOKEN_FILE must hold one token and nothing else, and {self.path} does not.")
        return Token(words[0], 0)


@dataclass(frozen=True)
class MskIam:
    """Amazon MSK's token, signed with the credentials that AWS's own library finds."""

    region: str

    def __call__(self) -> Token:
        try:
            from aws_msk_iam_sasl_signer.MSKAuthTokenProvider import generate_auth_token
            from botocore.exceptions import BotoCoreError, ClientError
        except ImportError as error:
            raise NoToken("VECHE_KAFKA_AWS_REGION needs an extra: pip install 'veche[msk]'") from error
        try:
            value, expires_ms = generate_auth_token(self.region)
        except AttributeError as error:  # The signer does not check that it found any.
            raise NoToken("VECHE_KAFKA_AWS_REGION is set, but there are no AWS credentials.") from error
        except (BotoCoreError, ClientError, ValueError) as error:
            raise NoToken(f"VECHE_KAFKA_AWS_REGION is set, but the AWS credentials fail: {error}") from error
        return Token(value, expires_ms / 1000 - time.time())
