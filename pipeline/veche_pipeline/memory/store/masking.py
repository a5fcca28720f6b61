"""A policy stays usable although it names a mailbox or a hotline: readers below its sensitivity get it masked."""

from veche_pipeline.text.sensitive.personal import masked
from veche_schemas.v1.memory_pb2 import KIND_CONSTRAINT, SOURCE_OPERATOR, Memory, Sensitivity


def is_shared_by_operator(memory: Memory) -> bool:
    return memory.source == SOURCE_OPERATOR and not memory.user


def clearance_needed(memory: Memory) -> Sensitivity.ValueType:
    """The lowest clearance that gets the memory in any form.

    For a constraint or an operator's shared memory, that is the sensitivity which its writer gave it.
    """
    if memory.raised_from and (memory.kind == KIND_CONSTRAINT or is_shared_by_operator(memory)):
        return memory.raised_from
    return memory.sensitivity


def as_read_with(clearance: int, memory: Memory) -> Memory:
    """The memory itself, or a copy without its personal details. The reader must have `clearance_needed`."""
    if memory.sensitivity <= clearance:
        return memory
    copy = Memory.FromString(memory.SerializeToString())
    copy.sensitivity = memory.raised_from
    for field in ("text", "key", "source_ref", "author", "thread"):
        setattr(copy, field, masked(getattr(memory, field)))
    copy.tags[:] = map(masked, memory.tags)
    if memory.HasField("origin"):
        copy.origin.document = masked(memory.origin.document)
    # A triple cannot be masked in part, and a reviewer's note may repeat the detail.
    copy.ClearField("facts")
    copy.standing.ClearField("note")
    return copy


def is_masked(memory: Memory) -> bool:
    return memory.sensitivity == memory.raised_from
