"""The stored answer to each command. It keeps a repeat from taking effect, and the outbox publishes it."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from veche_pipeline.database.pool import Connection, Pool, statements
from veche_pipeline.memory.store.log import Edit, Log
from veche_pipeline.memory.store.scopes import fingerprint_of
from veche_schemas.v1.error_pb2 import ERROR_CODE_ID_REUSED, Error
from veche_schemas.v1.memory_command_pb2 import MemoryCommand, MemoryEvent

SQL = statements(Path(__file__).with_suffix(".sql"))
_PRUNED_AT_ONCE = 2000
_ERASED_WORDS = "The details have been erased."


@dataclass(frozen=True)
class CommandAnswers:
    log: Log

    async def repeat(self, database: Pool | Connection, command: MemoryCommand) -> MemoryEvent | None:
        """None if the command's id is new. Otherwise the answer is queued, since whoever repeats a command waits."""
        if (stored := await database.fetchrow(SQL["find"], command.tenant, command.id)) is None:
            return None
        if stored["fingerprint"] in (fingerprint_of(command), fingerprint_of(without_actor(command))):
            await database.execute(SQL["queue_again"], command.tenant, command.id, self.log.clock())
            return MemoryEvent.FromString(stored["event"])
        error = Error(code=ERROR_CODE_ID_REUSED, message="belongs to a command with other content", field="id")
        event = MemoryEvent(tenant=command.tenant, command_id=command.id, error=error)
        # It only passes through the outbox, and must not take the place of the first command's answer.
        await _store(database, uuid.uuid4().hex, b"", event, self.log.clock())
        return event

    async def of(self, tenant: str, ids: Sequence[str]) -> dict[str, MemoryEvent]:
        """The answers to those of the commands that have been carried out."""
        rows = await self.log.pool.fetch(SQL["find_all"], tenant, [*ids])
        return {row["id"]: MemoryEvent.FromString(row["event"]) for row in rows}

    async def store(self, edit: Edit, command: MemoryCommand, event: MemoryEvent) -> None:
        """The answer to an erasure is held back until `complete`."""
        await _store(edit.connection, command.id, fingerprint_of(command), event, edit.now)

    async def complete(self, event: MemoryEvent) -> None:
        await self.log.pool.execute(SQL["complete"], event.tenant, event.command_id, event.SerializeToString())

    async def prune(self, *, before: datetime) -> None:
        """Frees the ids of the commands that last arrived before then. No topic may still hold a copy of them."""
        while await self.log.pool.fetchval(SQL["prune"], before, _PRUNED_AT_ONCE) == _PRUNED_AT_ONCE:
            pass


def without_actor(command: MemoryCommand) -> MemoryCommand:
    content = MemoryCommand()
    content.CopyFrom(command)
    content.ClearField("actor")
    return content


async def _store(database: Pool | Connection, id_: str, fingerprint: bytes, event: MemoryEvent, now: datetime) -> None:
    bodies = event.SerializeToString(), _wordless(event)
    await database.execute(SQL["store"], event.tenant, id_, fingerprint, *bodies, not event.HasField("erasure"), now)


def _wordless(event: MemoryEvent) -> bytes | None:
    """An error can quote what was sent, and nothing says whose that was. None if the event has no error."""
    wordless = MemoryEvent()
    wordless.CopyFrom(event)
    if wordless.HasField("error"):
        wordless.error.message = _ERASED_WORDS
        del wordless.error_mentions[:]
    for receipt in wordless.receipts:
        if receipt.HasField("error"):
            receipt.reason = receipt.error.message = _ERASED_WORDS
    return None if wordless == event else wordless.SerializeToString()
