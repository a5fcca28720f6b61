"""Which return address is stored with a task, and which one a repeat of the task is answered at."""

from copy import deepcopy

from veche_schemas.v1.envelope_pb2 import Brief
from veche_schemas.v1.return_address_pb2 import ReturnAddress

_TRACE_ID = slice(3, 35)


def store_address(brief: Brief, given: ReturnAddress | None, traceparent: str, followed: Brief | None) -> None:
    """`traceparent` is intake's span, if spans are recorded. It is the same for every copy of the result."""
    if given is not None:
        brief.return_address.CopyFrom(given)
        brief.return_address.traceparent = traceparent or given.traceparent
    if followed is not None and followed.HasField("return_address"):
        earlier = followed.return_address
        brief.return_address.case.CopyFrom(earlier.case if earlier.HasField("case") else earlier)


def is_same_event(given: ReturnAddress | None, stored: ReturnAddress) -> bool:
    """Whether the task was made of these very bytes, perhaps by an earlier version of the input."""
    return (
        given is not None
        and bool(given.event_digest)
        and (given.team, given.input, given.event_digest) == (stored.team, stored.input, stored.event_digest)
    )


def is_answered_at(given: ReturnAddress | None, stored: ReturnAddress) -> bool:
    """Whether the result that goes to `stored` also answers the message that `given` is from."""
    if given is None:
        return True
    same_place = given.topic == stored.topic or is_same_event(given, stored)
    return same_place and (given.key, given.headers) == (stored.key, stored.headers)


def address_of_repeat(given: ReturnAddress | None, stored: ReturnAddress) -> ReturnAddress:
    """A redelivery gets a copy of the first result. A retry with another correlation id gets that id back."""
    if (
        given is not None
        and is_answered_at(given, stored)
        and given.traceparent[_TRACE_ID] in ("", stored.traceparent[_TRACE_ID])
    ):
        return stored
    address = ReturnAddress() if given is None else deepcopy(given)
    if stored.HasField("case"):
        address.case.CopyFrom(stored.case)
    return address
