"""Refuses a decision on a memory that someone else has decided on since its reviewer looked."""

from veche_pipeline.memory.store.history import changes_of
from veche_pipeline.memory.store.log import Edit
from veche_schemas.enums import short_name
from veche_schemas.errors import Failure
from veche_schemas.v1.error_pb2 import ERROR_CODE_STALE
from veche_schemas.v1.memory_command_pb2 import MemoryCommand
from veche_schemas.v1.memory_pb2 import (
    MEMORY_STATUS_ACTIVE,
    MEMORY_STATUS_PENDING,
    MEMORY_STATUS_RETRACTED,
    MEMORY_STATUS_SUPERSEDED,
    Change,
)


async def require_as_seen(edit: Edit, command: MemoryCommand) -> None:
    """Raises Failure, naming who came first. A change that left the status and the flag alone decided nothing."""
    id_ = command.approve.id or command.retract.id or command.correct.id
    if not (command.seen_revision and id_):
        return
    changes = await changes_of(edit.connection, command.tenant, [id_])
    seen = next((change for change in reversed(changes) if change.revision <= command.seen_revision), None)
    if seen is None or _state(seen) == _state(changes[-1]):
        return
    before, decision = next(
        pair for pair in zip(changes[-2::-1], changes[::-1], strict=False) if _state(pair[0]) != _state(pair[1])
    )
    raise Failure(ERROR_CODE_STALE, f"Already {_deed(before, decision)} by {decision.actor}.")


def _state(change: Change) -> tuple[int, bool]:
    return change.status, change.flagged


def _deed(before: Change, change: Change) -> str:
    if change.flagged or change.status == MEMORY_STATUS_PENDING:
        return "sent to review"
    if change.status == MEMORY_STATUS_ACTIVE:
        return "approved" if before.flagged or before.status == MEMORY_STATUS_PENDING else "restored"
    if change.status == MEMORY_STATUS_RETRACTED and before.status == MEMORY_STATUS_PENDING:
        return "turned down"
    if change.status == MEMORY_STATUS_SUPERSEDED:
        return "replaced" if change.superseded_by else "marked out of date"
    return short_name(change, "status")
