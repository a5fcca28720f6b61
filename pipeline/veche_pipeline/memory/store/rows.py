"""What the views read from a row of `memories`."""

from typing import NamedTuple

import numpy as np
from asyncpg import Record
from numpy.typing import NDArray

from veche_schemas.v1.memory_pb2 import MEMORY_STATUS_ERASED, Memory

Floats = NDArray[np.float32]
_HALF = np.dtype("<f2")


class Place(NamedTuple):
    """Names a memory without its id, which erasure removes."""

    thread: int
    position: int


def place_of(row: Record) -> Place:
    return Place(row["thread"], row["position"])


def memory_as_of(row: Record) -> Memory | None:
    """The row's memory as its `change` left it. None if it did not exist then."""
    if row["change"] is None:
        return None
    memory = Memory.FromString(row["body"])
    memory.standing.ParseFromString(row["change"])
    memory.status = memory.standing.status
    return None if memory.status == MEMORY_STATUS_ERASED else memory


def pack(vector: Floats) -> bytes:
    return vector.astype(_HALF).tobytes()


def unpack(vectors: list[bytes]) -> Floats:
    return np.frombuffer(b"".join(vectors), _HALF).reshape(len(vectors), -1).astype(np.float32)
