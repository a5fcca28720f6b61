"""Leases on steps, and what a step stores while it holds one."""

import asyncio
import random
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime
from enum import Enum

from veche_pipeline.database.group_commit import GroupCommit
from veche_pipeline.database.pool import Pool
from veche_pipeline.ledger.sql import SQL
from veche_pipeline.ledger.tasks import Frozen
from veche_pipeline.patience import patiently
from veche_schemas.v1.envelope_pb2 import Brief, Envelope, Outcome

StepKey = tuple[str, str, str, int, int]

_READS_HISTORY = ("critic", "synthesis")
_RELEASE_SECONDS = 2


class NoLease(Enum):
    BUSY = "busy"
    STORED = "stored"
    NEEDLESS = "needless"


class Overtaken(BaseException):
    """The step's task has ended, or its lease has run out. Roles let this pass, as they do a cancellation."""


def step_key(envelope: Envelope) -> StepKey:
    """All findings of a round lead to the one step of the critic."""
    part = 0 if envelope.receiver == "critic" else envelope.part
    return envelope.tenant, envelope.task_id, envelope.receiver, envelope.round, part


@dataclass(eq=False)
class Lease:
    """The right to run one step, and that step's Journal."""

    key: StepKey
    token: int
    good_until: float
    attempt: int
    brief: Brief
    earlier: list[Outcome]
    entries: dict[str, bytes]
    record: GroupCommit
    memory_ids: set[str] = field(default_factory=set)

    async def once(self, key: str, produce: Callable[[], Awaitable[bytes]]) -> bytes:
        if key not in self.entries:
            # A worker that was frozen must not call the model for what its successor may have recorded.
            if time.monotonic() > self.good_until:
                raise Overtaken
            value = await produce()
            row = await self.record(*self.key, key, value, [*self.memory_ids], self.brief.context.revision)
            if not row["running"]:
                raise Overtaken
            self.entries[key] = value if row["earlier"] is None else row["earlier"]
        return self.entries[key]

    def read(self, memory_ids: Sequence[str]) -> None:
        self.memory_ids.update(memory_ids)


class Steps:
    """Every method waits out an outage of PostgreSQL."""

    def __init__(self, pool: Pool, *, lease_seconds: float) -> None:
        self._pool = pool
        self._lease_seconds = lease_seconds
        self._held: set[Lease] = set()
        self._abandoned: set[Lease] = set()
        self._lease = GroupCommit(pool, SQL["lease_step"])
        self._renew = GroupCommit(pool, SQL["renew_lease"])
        self._record = GroupCommit(pool, SQL["record_entry"])
        self._finish = GroupCommit(pool, SQL["finish_step"])

    async def lease(self, envelope: Envelope) -> Lease | NoLease:
        """A lease is renewed until it is passed to `drop`."""
        key, token, asked_at = step_key(envelope), random.getrandbits(63), time.monotonic()
        awaited_parts = envelope.parts if envelope.receiver == "critic" else 0
        with_history = envelope.receiver in _READS_HISTORY or envelope.WhichOneof("payload") is None
        row = await self._lease(*key, envelope.part, awaited_parts, token, self._lease_seconds, with_history)
        if row["state"] != "leased":
            return NoLease(row["state"])
        lease = Lease(
            key=key,
            token=token,
            good_until=asked_at + self._lease_seconds,
            attempt=row["attempt"],
            brief=Brief.FromString(row["brief"]),
            earlier=[Outcome.FromString(outcome) for outcome in row["outcomes"] or ()],
            entries=dict(zip(row["keys"] or (), row["values"] or (), strict=True)),
            record=self._record,
        )
        self._held.add(lease)
        return lease

    async def finish(self, lease: Lease, envelope: Envelope, outcome: Outcome, result: Frozen, now: datetime) -> bool:
        """Stores the outcome, and ends the task if there is a result. False when another writer came first."""
        is_last = not outcome.envelopes
        reads = [*lease.memory_ids], lease.brief.context.revision
        row = await self._finish(*lease.key, envelope.part, outcome.SerializeToString(), *result, is_last, *reads, now)
        if row["stored"]:
            self._held.discard(lease)
        return bool(row["stored"])

    def drop(self, lease: Lease) -> None:
        """A lease on an unfinished step is given up soon, so that its redelivery need not wait for it to run out."""
        if lease in self._held:
            self._held.remove(lease)
            self._abandoned.add(lease)

    async def stored(self, envelope: Envelope) -> tuple[Outcome, bool]:
        """A finished step's outcome, and whether it ended the task."""
        row = await patiently(lambda: self._pool.fetchrow(SQL["stored_step"], *step_key(envelope)))
        return (Outcome.FromString(row["outcome"]), row["ended_task"]) if row else (Outcome(), False)

    def is_working(self, role: str) -> bool:
        """Whether a step of this role is running under a lease that PostgreSQL confirmed."""
        now = time.monotonic()
        return any(lease.key[2] == role and lease.good_until > now for lease in self._held)

    @asynccontextmanager
    async def renewing(self) -> AsyncIterator[None]:
        renewal = asyncio.create_task(self._keep_renewing())
        try:
            yield
        finally:
            renewal.cancel()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._give_up_abandoned(), _RELEASE_SECONDS)

    async def _keep_renewing(self) -> None:
        while True:
            await asyncio.sleep(self._lease_seconds / 6)
            soon = time.monotonic() + self._lease_seconds * 2 / 3
            await asyncio.gather(*(self._extend(lease) for lease in self._held if lease.good_until < soon))
            await self._give_up_abandoned()

    async def _extend(self, lease: Lease) -> None:
        asked_at = time.monotonic()
        if (await self._renew(*lease.key, lease.token, self._lease_seconds))["held"]:
            lease.good_until = asked_at + self._lease_seconds

    async def _give_up_abandoned(self) -> None:
        leases, self._abandoned = self._abandoned, set()
        await asyncio.gather(*(self._renew(*lease.key, lease.token, 0) for lease in leases))
