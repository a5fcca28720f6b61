"""The time, passed in so that tests can move it."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta

from google.protobuf.timestamp_pb2 import Timestamp

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)

Clock = Callable[[], datetime]


def system_clock() -> datetime:
    return datetime.now(UTC)


def set_time(timestamp: Timestamp, moment: datetime) -> None:
    """As `FromDatetime` for a time with a zone, but quicker."""
    since = moment - _EPOCH
    timestamp.seconds, timestamp.nanos = 86_400 * since.days + since.seconds, 1000 * since.microseconds


def time_in(timestamp: Timestamp) -> datetime:
    """As `ToDatetime(UTC)`, but quicker."""
    return _EPOCH + timedelta(0, timestamp.seconds, timestamp.nanos // 1000)
