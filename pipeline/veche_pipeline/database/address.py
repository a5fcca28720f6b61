"""Reads a PostgreSQL URL, with those of libpq's parameters that asyncpg would take for settings of the server."""

from dataclasses import dataclass
from itertools import cycle
from urllib.parse import parse_qsl, quote, urlencode, urlsplit

# Values that ask for nothing that we would not do anyway. The server refuses the others by name.
_ALREADY_MET = {
    "channel_binding": ("disable", "prefer"),
    "gssencmode": ("disable", "prefer"),
    "load_balance_hosts": ("disable", "random"),
    "sslcertmode": ("allow",),
    "sslcompression": ("0",),
    "sslsni": ("1",),
}
_WRITABLE = ("any", "primary", "read-write")


@dataclass(frozen=True)
class Keepalive:
    """With these defaults, the kernel gives a dead host up after 25 seconds. Zero means the system's own value."""

    enabled: bool
    idle_seconds: int
    interval_seconds: int
    count: int
    unacknowledged_ms: int


@dataclass(frozen=True)
class Address:
    # One for each host, so that a silent host does not use up the time of those after it.
    urls: tuple[str, ...]
    connect_seconds: float
    keepalive: Keepalive


def read_address(url: str) -> Address:
    """Raises ValueError, which names the parameter and never quotes the password."""
    parts = urlsplit(url.strip())
    if parts.scheme not in ("postgresql", "postgres"):
        raise ValueError("it must be a URL like postgresql://user:password@host/database")
    given = dict(parse_qsl(parts.query))
    connect_seconds = _take_number(given, "connect_timeout", 10) or 10
    keepalive = Keepalive(
        enabled=bool(_take_number(given, "keepalives", 1)),
        idle_seconds=_take_number(given, "keepalives_idle", 10),
        interval_seconds=_take_number(given, "keepalives_interval", 5),
        count=_take_number(given, "keepalives_count", 3),
        unacknowledged_ms=_take_number(given, "tcp_user_timeout", 0),
    )
    if given.pop("target_session_attrs", "any") not in _WRITABLE:
        raise ValueError("Veche writes to the database, so remove target_session_attrs from the URL")
    given.pop("fallback_application_name", None)
    given = {name: value for name, value in given.items() if value not in _ALREADY_MET.get(name, ())}

    login, at, hosts = parts.netloc.rpartition("@")
    urls = [
        f"{parts.scheme}://{login}{at}{host}{parts.path}?{urlencode(parameters, quote_via=quote)}"
        for host in hosts.split(",")
        for parameters in _for_each_host(given)
    ]
    return Address(tuple(urls), connect_seconds, keepalive)


def _take_number(given: dict[str, str], name: str, default: int) -> int:
    if not (value := given.pop(name, str(default))).isdecimal():
        raise ValueError(f"{name} must be a whole number")
    return int(value)


def _for_each_host(given: dict[str, str]) -> list[dict[str, str]]:
    """Hosts can also be listed as `host=a,b&port=1,2`."""
    if "," not in given.get("host", ""):
        return [given]
    pairs = zip(given["host"].split(","), cycle(given.get("port", "").split(",")))
    return [given | {"host": host, "port": port} for host, port in pairs]
