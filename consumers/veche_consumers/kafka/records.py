"""What Veche takes from a Kafka record beside its value."""

from datetime import UTC, datetime

from aiokafka import ConsumerRecord


def sent_at(record: ConsumerRecord, now: datetime) -> datetime:
    """A producer's clock cannot date a message after an erasure that has yet to happen."""
    seconds = record.timestamp / 1000
    return datetime.fromtimestamp(seconds, UTC) if 0 < seconds < now.timestamp() else now
