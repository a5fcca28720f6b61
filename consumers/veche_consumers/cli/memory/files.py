"""Reads memories from JSON Lines and CSV."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from veche_consumers.cli.memory.spreadsheets import SPREADSHEETS, read_rows
from veche_schemas.errors import Invalid
from veche_schemas.json_form import from_dict, id_of
from veche_schemas.records import read_objects
from veche_schemas.v1.error_pb2 import Error
from veche_schemas.v1.memory_pb2 import Memory


@dataclass(frozen=True)
class ReadRecord:
    """One record. If it could not be read, `memory` holds at most its id."""

    line: int
    memory: Memory
    error: Error | None = None


def read_memories(path: Path, defaults: Mapping[str, str]) -> list[ReadRecord]:
    """`defaults` fill the fields that a record leaves out."""
    records = read_rows(path) if path.suffix.lower() in SPREADSHEETS else read_objects(path)
    fallback = from_dict(defaults, Memory)
    return [_read(line, record, fallback) for line, record in records]


def _read(line: int, record: dict[str, object] | Error, fallback: Memory) -> ReadRecord:
    if isinstance(record, Error):
        return ReadRecord(line, Memory(), record)
    try:
        given = from_dict(record, Memory)
    except Invalid as invalid:
        return ReadRecord(line, Memory(id=id_of(record)), invalid.error)
    memory = Memory()
    memory.CopyFrom(fallback)
    memory.MergeFrom(given)
    return ReadRecord(line, memory)
