"""The right to run one step, and that step's journal."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime

import asyncpg

from veche_pipeline.database.group_commit import GroupCommit
from veche_pipeline.ledger.tasks import Frozen
from veche_schemas.v1.envelope_pb2 import Brief, Outcome

StepKey = tuple[str, str, str, int, int]

_UNFINISHED = (None, None, None, False, None)


class Overtaken(BaseException):
    """The step's task has ended, or another worker has the step. Roles let this pass, as they do a cancellation."""


@dataclass(frozen=True)
class Terms:
    """What the leases of one process share."""

    seconds: float
    renew: GroupCommit
    save: GroupCommit


@dataclass(eq=False, slots=True)
class Lease:
    """Only the latest holder can store anything, so the journal that it was handed is all that was ever recorded."""

    key: StepKey
    token: int
    terms: Terms
    good_until: float
    attempt: int
    brief: Brief
    earlier: list[Outcome]
    entries: dict[str, bytes]
    _memory_ids: set[str] = field(default_factory=set)
    _unsaved: set[str] = field(default_factory=set)
    _saving: asyncio.Task[object] | None = None
    _overtaken: bool = False

    async def once(self, key: str, produce: Callable[[], Awaitable[bytes]]) -> bytes:
        if key not in self.entries:
            if self._saving:
                await asyncio.wait([self._saving])
            if not await self.is_held():
                raise Overtaken
            self.entries[key] = await produce()
            self._unsaved.add(key)
            # This starts when the step next waits. Most steps finish first, and then one write stores both.
            self._saving = asyncio.create_task(self._save(*_UNFINISHED))
        return self.entries[key]

    def read(self, memory_ids: Sequence[str]) -> None:
        self._memory_ids.update(memory_ids)

    async def is_held(self) -> bool:
        """Asks PostgreSQL only once the lease has run out, as after a freeze. If nobody took the step, it goes on."""
        while not self._overtaken and time.monotonic() > self.good_until:
            await self.renew()
        return not self._overtaken

    async def renew(self) -> None:
        asked_at = time.monotonic()
        if (await self.terms.renew(*self.key, self.token, self.terms.seconds))["held"]:
            self.good_until = asked_at + self.terms.seconds
        else:
            self._overtaken = True

    async def give_up(self) -> None:
        await self.terms.renew(*self.key, self.token, 0)

    async def finish(self, outcome: Outcome, result: Frozen, now: datetime) -> list[str]:
        """Stores the outcome, and ends the task if there is a result. Raises Overtaken when nothing was stored.

        For a specialist, returns the task's finished steps.
        """
        if self._saving:
            self._saving.cancel()
        row = await self._save(outcome.SerializeToString(), *result, not outcome.envelopes, now)
        if not row["stored"]:
            raise Overtaken
        return row["finished"] or []

    async def _save(self, *ending: object) -> asyncpg.Record:
        keys = [*self._unsaved]
        entries = keys, [self.entries[key] for key in keys]
        reads = [*self._memory_ids], self.brief.context.revision
        row = await self.terms.save(*self.key, self.token, *entries, *reads, *ending)
        self._unsaved.difference_update(keys)
        self._overtaken |= not row["stored"]
        return row
