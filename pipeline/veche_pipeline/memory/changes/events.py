"""What a change stream hands in, and what is read from it."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from veche_pipeline.formats.decoding import Headers
from veche_pipeline.memory.changes.order import StreamPosition
from veche_schemas.errors import Failure
from veche_schemas.v1.memory_pb2 import Memory


class ChangeEvent(NamedTuple):
    """One message of an input into memory."""

    # Its bytes, what was decoded from them, or the Invalid that says why nothing could be. None is a tombstone.
    value: object
    # Kafka's timestamp as it is, or else the time of arrival. In milliseconds since 1970.
    sent_ms: int
    # The topic, or what else it came from, such as a file's name.
    source: str
    # Its offset in the partition, or its line in the file.
    offset: int | None = None
    partition: int | None = None
    key: bytes | None = None
    headers: Headers = ()
    # For a line of a file, which may be far older than its arrival: when the table stood so, or 0 if nobody says.
    as_of_ms: int | None = None

    @property
    def reference(self) -> str:
        """Where it can be checked."""
        if self.partition is not None:
            return f"kafka://{self.source}/{self.partition}/{self.offset}"
        return self.source if self.offset is None else f"{self.source}:{self.offset}"


class Effect(Enum):
    PUT = auto()
    DELETE = auto()
    TOMBSTONE = auto()
    TRUNCATE = auto()
    NOTHING = auto()


class RowName(NamedTuple):
    tenant: str
    thread: int


@dataclass(slots=True)
class RowChange:
    effect: Effect
    event: ChangeEvent
    position: StreamPosition
    # A digest of its Kafka key.
    key: int | None = None
    # None if the event does not say which row it is about. Its key may still tell.
    name: RowName | None = None
    # The individual that the row is about.
    subject: str = ""
    # The row as it now stands, without id or standing. Of a row that cannot be read, as much as can be.
    memory: Memory | None = None
    # The name that the row had before this update, if it had another.
    renamed_from: RowName | None = None
    # The properties whose values the event leaves out because they did not change.
    unchanged: Sequence[str] = ()
    error: Failure | None = None
