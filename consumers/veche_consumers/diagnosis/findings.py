"""What a check found."""

import asyncio
import socket
import ssl
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Literal

from veche_schemas.errors import CannotStart, Failure, Unavailable

TIMEOUT_SECONDS = 10.0


@dataclass(frozen=True)
class CheckResult:
    check: str
    status: Literal["ok", "warning", "failed"]
    detail: str


class CheckWarning(Exception):
    """It works, but something deserves a look."""


async def examine(name: str, check: Callable[[], Awaitable[str]], *, seconds: float | None) -> CheckResult:
    """`check` returns what it saw, or raises an error whose message says what to fix."""
    try:
        async with asyncio.timeout(seconds):
            return CheckResult(name, "ok", await check())
    except CheckWarning as warning:
        return CheckResult(name, "warning", str(warning))
    except (CannotStart, Failure, Unavailable) as error:
        return CheckResult(name, "failed", str(error))
    except TimeoutError as error:
        return CheckResult(name, "failed", advice(error))


def advice(error: BaseException | None, *, trust: str = "SSL_CERT_FILE") -> str:
    """What to do about the network fault behind an error, if there is one. `trust` is the authorities' setting."""
    match error:
        case None:
            return ""
        case ssl.SSLCertVerificationError():
            return f"Its certificate is not accepted: {error.verify_message.rstrip('.')}. Check the host and {trust}."
        case ssl.SSLError():
            return f"TLS failed: {error.reason}. Check that the port speaks TLS, and any client certificate."
        case socket.gaierror():
            return "The host's name is unknown. Check its spelling and DNS."
        case ConnectionRefusedError():
            return "Nothing listens there. Check the address, and that the server runs."
        case TimeoutError():
            return "No answer in time. Check the address, firewalls and network policies."
    return advice(error.__cause__ or error.__context__, trust=trust)
