"""Which of a message's headers come back on its result."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from veche_schemas.kafka import KafkaSettings
from veche_schemas.producer import RawHeader
from veche_schemas.topics import TRACE_HEADER
from veche_schemas.v1.return_address_pb2 import Header, ReturnAddress

# On a result: how many of the message's headers were too large to repeat.
OMITTED_HEADER = "veche-headers-omitted"

_MOST_HEADER_BYTES = 16 * 1024
_BYTES_OF_FRAMING = 10
_CREDENTIAL = re.compile(
    r"authorization|cookie|password|secret|jwt|(api|access|auth|refresh|bearer)[-_.]?(key|token)$", re.I
)
_NOT_FOR_A_RESULT = re.compile(
    r"""
      content[-_]?(type|encoding|length)                                   # They describe the message's own value,
    | __(content)?typeid__ | __value_schema_id | apicurio\.value\..*
    | ce_(id|source|type|specversion|time|subject|dataschema|datacontenttype|traceparent|tracestate)
    | reply[-_]?to | kafka_reply(topic|partition)                          # would have the reader answer the result,
    | traceparent | veche-.*                                               # or are Veche's to set.
    """,
    re.I | re.X,
)
_TRACEPARENT = re.compile(rb"[0-9a-f]{2}-[0-9a-f]{32}-[0-9a-f]{16}-[0-9a-f]{2}")


def room_for_headers(settings: KafkaSettings) -> int:
    """A result may have two messages' headers and a key, and still needs room for its value."""
    return min(_MOST_HEADER_BYTES, settings.largest_value // 8)


def return_address(headers: Sequence[RawHeader], *, most_bytes: int) -> ReturnAddress:
    """If the headers do not all fit, the largest are left out, since correlation ids are short."""
    address = ReturnAddress()
    if not headers:
        return address
    if _TRACEPARENT.fullmatch(traceparent := dict(headers).get(TRACE_HEADER) or b""):
        address.traceparent = traceparent.decode()
    repeated = [header for header in headers if _is_repeated(header[0])]
    if size_of(repeated) > most_bytes:
        repeated = _smallest(repeated, most_bytes)
    for name, value in repeated:
        address.headers.add(name=name, value=value)
    return address


def headers_for(address: ReturnAddress) -> list[RawHeader]:
    """If a follower is answered on its case's topic, its one result also has the case's headers that it lacks."""
    headers = raw(address.headers)
    if address.HasField("case") and address.case.topic == address.topic:
        own = {name for name, _ in headers}
        headers += raw(header for header in address.case.headers if header.name not in own)
    return headers


def without_credentials(headers: Iterable[RawHeader]) -> list[Header]:
    return [Header(name=name, value=value) for name, value in headers if not _CREDENTIAL.search(name)]


def raw(headers: Iterable[Header]) -> list[RawHeader]:
    return [(header.name, header.value if header.HasField("value") else None) for header in headers]


def size_of(headers: Iterable[RawHeader]) -> int:
    return sum(len(name.encode()) + len(value or b"") + _BYTES_OF_FRAMING for name, value in headers)


@lru_cache(maxsize=1024)
def _is_repeated(name: str) -> bool:
    return not (_NOT_FOR_A_RESULT.fullmatch(name) or _CREDENTIAL.search(name))


def _smallest(headers: Sequence[RawHeader], room: int) -> list[RawHeader]:
    kept = []
    for size, position in sorted((size_of([header]), position) for position, header in enumerate(headers)):
        if (room := room - size) >= 0:
            kept.append(position)
    return [*(headers[position] for position in sorted(kept)), (OMITTED_HEADER, b"%d" % (len(headers) - len(kept)))]
