"""Cutting a public message to the broker's limit. The same message is always cut to the same bytes."""

from collections.abc import Iterable

from google.protobuf.message import Message

from veche_schemas.v1.critique_pb2 import Critique
from veche_schemas.v1.memory_command_pb2 import MemoryEvent
from veche_schemas.v1.result_pb2 import Result

_SHARE_FOR_OUTPUT_PROOFS = 0.75


def fit(message: Result | Critique | MemoryEvent, limit: int) -> bytes:
    """Proofs go first, since half a proof shows nothing. Then the largest part is halved until the rest fits.

    The proofs of the typed output go last, unless they would leave no room for the rest of the result.
    """
    if message.ByteSize() > limit:
        message.truncated = True
        if isinstance(message, Result):
            _drop_proofs(message, limit)
        while message.ByteSize() > limit:
            _halve_largest(message)
    return message.SerializeToString(deterministic=True)


def _drop_proofs(result: Result, limit: int) -> None:
    for violation in result.violations:
        violation.ClearField("proof")
    for conclusion in result.conclusions:
        for answer in conclusion.answers:
            answer.ClearField("proof")
    for escalation in result.escalations if result.ByteSize() > limit else ():
        escalation.ClearField("proof")
    proofs = result.output_proofs
    for name in sorted(proofs, key=lambda name: (-proofs[name].ByteSize(), name)):
        if result.ByteSize() > limit and Result(output_proofs=proofs).ByteSize() > _SHARE_FOR_OUTPUT_PROOFS * limit:
            del proofs[name]


def _halve_largest(message: Message) -> None:
    parts = (named for named in message.ListFields() if named[0].name != "output_proofs")
    field, value = max(parts, key=lambda named: _size(named[1]))
    if isinstance(value, str):
        setattr(message, field.name, value[: len(value) // 2])
    elif field.name == "conclusions" and any(conclusion.answers for conclusion in value):
        # Readers match conclusions to asks by position, so each keeps its place and its truth.
        for conclusion in value:
            del conclusion.answers[len(conclusion.answers) // 2 :]
    elif field.is_repeated:
        del value[len(value) // 2 :]
    else:
        message.ClearField(field.name)


def _size(value: object) -> int:
    if isinstance(value, Message):
        return value.ByteSize()
    if isinstance(value, str):
        return len(value.encode())
    return sum(map(_size, value)) if isinstance(value, Iterable) else 1
