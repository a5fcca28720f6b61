"""What an erasure's receipt says of the copies on Kafka, which no erasure can remove."""

from dataclasses import dataclass
from datetime import UTC, timedelta

from veche_schemas.v1.memory_command_pb2 import ErasureReceipt


@dataclass(frozen=True)
class KafkaRetention:
    """The longest that any topic keeps a message, or else why that cannot be said."""

    longest: timedelta | None = None
    caveat: str = ""

    def add_to(self, receipt: ErasureReceipt) -> None:
        receipt.kafka_caveat = self.caveat
        if self.longest is not None:
            receipt.kafka_copies_expire_at.FromDatetime(receipt.erased_at.ToDatetime(UTC) + self.longest)
