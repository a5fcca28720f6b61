"""Leasing steps, keeping the leases alive, and what of a finished step is still to be sent."""

import asyncio
import random
import time
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager
from datetime import datetime
from enum import Enum
from typing import NamedTuple

import structlog

from veche_pipeline.core.retry import every, retry
from veche_pipeline.core.roles import ROLES_JOINING_PARTS, ROLES_READING_HISTORY, Role
from veche_pipeline.database.eviction import evict_frozen
from veche_pipeline.database.group_commit import GroupCommit
from veche_pipeline.database.pool import Pool
from veche_pipeline.ledger.endings import FinalEnding
from veche_pipeline.ledger.lease import Lease, LeaseTerms, StepKey
from veche_pipeline.ledger.sql import SQL
from veche_pipeline.ledger.tasks import FrozenResult, frozen_result, writeback_outcome
from veche_schemas.v1.envelope_pb2 import Brief, Envelope, Outcome
from veche_schemas.v1.return_address_pb2 import ReturnAddress

_RELEASE_SECONDS = 2

log = structlog.get_logger()


class NoLease(Enum):
    BUSY = "busy"
    STORED = "stored"
    NEEDLESS = "needless"


class Finished(NamedTuple):
    """A stored step, and where its task's result goes."""

    outcome: Outcome
    due: list[Envelope]  # Those of the outcome's envelopes that are to be sent.
    result: bytes | None  # Only from the step that ended the task.
    reply_topic: str
    digest: bytes | None
    return_address: ReturnAddress


def step_key(envelope: Envelope) -> StepKey:
    """All findings of a round lead to the one step of the critic."""
    part = 0 if envelope.receiver in ROLES_JOINING_PARTS else envelope.part
    return envelope.tenant, envelope.task_id, envelope.receiver, envelope.round, part


class Steps:
    """Every method waits out an outage of PostgreSQL."""

    def __init__(self, pool: Pool, *, lease_seconds: float) -> None:
        self._lease, self._stored, renew, save = (
            GroupCommit(pool, SQL[name], key_length=5)
            for name in ("lease_step", "stored_step", "renew_lease", "save_step")
        )
        self._pool = pool
        self._terms = LeaseTerms(lease_seconds, renew, save)
        self._held: dict[StepKey, Lease] = {}
        self._abandoned: set[Lease] = set()

    async def lease(self, envelope: Envelope) -> Lease | NoLease:
        """A lease is renewed until it is passed to `finish` or `drop`."""
        key, token, asked_at = step_key(envelope), random.getrandbits(63), time.monotonic()
        if key in self._held:
            return NoLease.BUSY
        with_history = envelope.receiver in ROLES_READING_HISTORY or envelope.WhichOneof("payload") is None
        row = await self._lease(*key, token, self._terms.seconds, with_history)
        if row["state"] != "leased":
            return NoLease(row["state"])
        lease = Lease(
            key=key,
            token=token,
            terms=self._terms,
            good_until=asked_at + self._terms.seconds,
            attempt=row["attempt"],
            brief=Brief.FromString(row["brief"]),
            earlier=[Outcome.FromString(outcome) for outcome in row["outcomes"] or ()],
            entries=dict(zip(row["keys"] or (), row["values"] or (), strict=True)),
        )
        self._held[key] = lease
        return lease

    async def finish(self, lease: Lease, outcome: Outcome, result: FrozenResult, now: datetime) -> Finished:
        """Durable on return. Raises Overtaken when another worker has the step, or another ending came first."""
        due = _due(outcome, await lease.finish(outcome, result, now))
        self._forget(lease)
        return Finished(outcome, due, result.value, *_destination(lease.brief))

    def finished(self, lease: Lease, final: FinalEnding) -> Finished:
        """For a step that `Lease.end_through` has stored."""
        self._forget(lease)
        return Finished(final.outcome, [*final.outcome.envelopes], final.frozen, *_destination(lease.brief))

    async def count_unfinished(self, lease: Lease) -> None:
        """Counts what an overtaken step has spent, unless a successor will, which reads the same replies."""
        if lease.usage.model_calls:
            await retry(lambda: self._pool.execute(SQL["count_unfinished"], *lease.key, lease.token, *lease.spent))

    def drop(self, lease: Lease) -> None:
        """A lease on an unfinished step is given up soon, so that its redelivery need not wait for it to run out."""
        if self._forget(lease):
            self._abandoned.add(lease)

    async def stored(self, envelope: Envelope) -> Finished:
        row = await self._stored(*step_key(envelope))
        is_writeback = envelope.receiver == Role.WRITEBACK and row["erased"] is False
        outcome = (writeback_outcome if is_writeback else Outcome.FromString)(row["outcome"] or b"")
        result = frozen_result(row) if row["ended_task"] else None
        due, address = _due(outcome, row["finished"]), Brief.FromString(row["brief"] or b"").return_address
        return Finished(outcome, due, result, row["reply_topic"] or "", row["digest"], address)

    def is_working(self, role: str) -> bool:
        """Whether a step of this role is running under a lease that PostgreSQL confirmed."""
        now = time.monotonic()
        return any(key[2] == role and lease.good_until > now for key, lease in self._held.items())

    @asynccontextmanager
    async def renewing(self) -> AsyncIterator[None]:
        seconds = self._terms.seconds
        # Apart, since a renewal may be what a frozen process holds up.
        eviction = every(seconds / 2, lambda: evict_frozen(self._pool, after_seconds=seconds))
        chores = [*map(asyncio.create_task, (self._keep_renewing(), eviction))]
        try:
            yield
        finally:
            for chore in chores:
                chore.cancel()
            try:
                await asyncio.wait_for(self._give_up_abandoned(), _RELEASE_SECONDS)
            except TimeoutError:
                log.warning("stopped without giving up leases, so their steps wait until they run out")

    def _forget(self, lease: Lease) -> bool:
        if held := self._held.get(lease.key) is lease:
            del self._held[lease.key]
        return held

    async def _keep_renewing(self) -> None:
        while True:
            await asyncio.sleep(self._terms.seconds / 6)
            soon = time.monotonic() + self._terms.seconds * 2 / 3
            await asyncio.gather(*(lease.renew() for lease in self._held.values() if lease.good_until < soon))
            await self._give_up_abandoned()

    async def _give_up_abandoned(self) -> None:
        leases, self._abandoned = self._abandoned, set()
        await asyncio.gather(*(lease.give_up() for lease in leases))


def _destination(brief: Brief) -> tuple[str, bytes, ReturnAddress]:
    return brief.task.reply_topic, brief.digest, brief.return_address


def _due(outcome: Outcome, finished: Collection[str]) -> list[Envelope]:
    """Leaves out what a finished step would get, or every redelivery would echo down the rest of the task.

    A finding goes to the critic only once all of its round are stored. The critic reads the others from the ledger.
    """

    def is_due(envelope: Envelope) -> bool:
        _, _, role, round_, part = step_key(envelope)
        if (
            role in ROLES_JOINING_PARTS
            and sum(step.startswith(f"{Role.SPECIALIST}/{round_}/") for step in finished) < envelope.parts
        ):
            return False
        return f"{role}/{round_}/{part}" not in finished

    return [*filter(is_due, outcome.envelopes)]
