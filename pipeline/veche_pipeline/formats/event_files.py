"""Files of events: JSON records, an Avro container file, or one binary message."""

from collections.abc import AsyncIterator, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import BinaryIO

from veche_pipeline.formats.decoding import Decoded, Decoder
from veche_pipeline.formats.json_events import EXACT_DECODER
from veche_pipeline.formats.registry import Registry
from veche_schemas.errors import Invalid
from veche_schemas.files import opened, text_blocks
from veche_schemas.records import objects_in
from veche_schemas.v1.error_pb2 import Error

MESSAGE_SUFFIXES = (".bin", ".pb")

_AVRO_MAGIC = b"Obj\x01"
_BLOCK_BYTES = 2**22


async def read_events(
    path: Path, decoder: Decoder, registry: Registry | None
) -> AsyncIterator[tuple[int, Decoded | Invalid]]:
    """Each event with its line, or its place in an Avro file. A bad one becomes an Invalid, and the rest go on.

    The path `-` is standard input. Raises CannotStart if the file cannot be read, and Unavailable if an event needs
    the registry while that is away.
    """
    with opened(path) as file:
        for line, record in records_in(file, path):
            try:
                if isinstance(record, bytes):
                    record = await decoder.decode_with_schema(record, (), registry)
                elif isinstance(record, dict):
                    record = Decoded(await decoder.from_json(record, registry))
            except Invalid as invalid:
                record = invalid
            yield line, record


def records_in(file: BinaryIO, path: Path) -> Iterator[tuple[int, bytes | dict[str, object] | Decoded | Invalid]]:
    """What a file holds, as far as that can be told without knowing its input."""
    first = file.read(_BLOCK_BYTES)
    if first.startswith(_AVRO_MAGIC):
        yield from _container(first + file.read())
    elif path.suffix.lower() in MESSAGE_SUFFIXES:
        yield 1, first + file.read()
    else:
        # A table's snapshot in JSON can be larger than the machine's memory.
        blocks = text_blocks(chain([first], iter(partial(file.read, _BLOCK_BYTES), b"")), path)
        # Kafka's console consumer prints a tombstone as `null`. Without its key, it says nothing.
        for line, record in objects_in(blocks, EXACT_DECODER, skip_nulls=True):
            yield line, Invalid(record.message) if isinstance(record, Error) else record


def _container(content: bytes) -> Iterator[tuple[int, Decoded | Invalid]]:
    from veche_pipeline.formats.avro import read_container  # Most teams never need fastavro.

    place = 0
    try:
        for place, record in enumerate(read_container(content), 1):
            yield place, Decoded(*record)
    except Invalid as invalid:
        yield place + 1, invalid
