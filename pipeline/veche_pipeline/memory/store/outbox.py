"""Events that Kafka has not yet acknowledged: answers to commands, and the log itself."""

from dataclasses import dataclass
from pathlib import Path

from veche_pipeline.database.pool import Pool, statements
from veche_schemas.v1.memory_command_pb2 import MemoryEvent

SQL = statements(Path(__file__).with_suffix(".sql"))
_EVENTS = 64
_CHANGES_PER_EVENT = 250
_CHANGES = 4000


@dataclass(frozen=True)
class Unpublished:
    events: list[MemoryEvent]
    answers: list[int]
    revisions: dict[str, int]


@dataclass(frozen=True)
class Outbox:
    """Two workers may fetch the same events, so an event can be published twice and never not at all."""

    pool: Pool

    async def unpublished(self) -> Unpublished:
        """The next batch. It has no events when there is nothing to do."""
        answers = await self.pool.fetch(SQL["answers"], _EVENTS)
        tenants = await self.pool.fetch(SQL["changes"], _EVENTS, _CHANGES, _CHANGES_PER_EVENT)
        events = [
            _without_text(tenant, bodies[start : start + _CHANGES_PER_EVENT])
            for tenant, bodies, _ in tenants
            for start in range(0, len(bodies or ()), _CHANGES_PER_EVENT)
        ]
        events += [MemoryEvent.FromString(row["event"]) for row in answers]
        reached = {row["tenant"]: row["reached"] for row in tenants}
        return Unpublished(events, [row["number"] for row in answers], reached)

    async def published(self, batch: Unpublished) -> None:
        if batch.answers:
            await self.pool.execute(SQL["answered"], batch.answers)
        if batch.revisions:
            # In a fixed order, so that two workers do not deadlock.
            await self.pool.executemany(SQL["advance"], sorted(batch.revisions.items()))


def _without_text(tenant: str, bodies: list[bytes]) -> MemoryEvent:
    event = MemoryEvent(tenant=tenant)
    add = event.changes.add
    for body in bodies:
        change = add()
        change.MergeFromString(body)
        change.ClearField("note")
        change.ClearField("witnesses")
    return event
