"""The right to run one step, and that step's journal."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime

import asyncpg

from veche_pipeline.core.names import DEFAULT_NAME
from veche_pipeline.database.group_commit import GroupCommit
from veche_pipeline.ledger.endings import Commit, EndingStatement
from veche_pipeline.ledger.sql import SQL
from veche_pipeline.ledger.tasks import FrozenResult
from veche_schemas.v1.envelope_pb2 import Brief, Outcome
from veche_schemas.v1.result_pb2 import Usage

StepKey = tuple[str, str, str, int, int]

_UNFINISHED = (None, None, None, False, None)
# A request goes out only with this much of the lease left, so that it arrives before another worker can have the step.
_SPARE_SHARE = 0.25
_NOTHING_SPENT = ("", 0, 0, 0, 0.0)


class Overtaken(BaseException):
    """The step's task has ended, or another worker has the step. Roles let this pass, as they do a cancellation."""


@dataclass(frozen=True)
class LeaseTerms:
    """What the leases of one process share."""

    seconds: float
    renew: GroupCommit
    save: GroupCommit


@dataclass(eq=False, slots=True)
class Lease:
    """Only the latest holder can store anything, so the journal that it was handed is all that was ever recorded."""

    key: StepKey
    token: int
    terms: LeaseTerms
    good_until: float
    attempt: int
    brief: Brief
    earlier: list[Outcome]
    entries: dict[str, bytes]
    memory_ids: set[str] = field(default_factory=set)
    # What the step has spent, recorded replies included. It is counted once, with the step's end.
    usage: Usage = field(default_factory=Usage)
    _unsaved: list[str] = field(default_factory=list)
    _saving: asyncio.Task[object] | None = None
    _overtaken: bool = False

    @property
    def spent(self) -> tuple[str, int, int, int, float]:
        usage = self.usage
        return self.brief.team or DEFAULT_NAME, usage.model_calls, usage.input_tokens, usage.output_tokens, usage.cost

    async def once(self, key: str, produce: Callable[[], Awaitable[bytes]]) -> bytes:
        if key not in self.entries:
            self._start_saving()
            if self._saving:
                await asyncio.shield(self._saving)
            if not await self.is_held():
                raise Overtaken
            self.entries[key] = await produce()
            self._unsaved.append(key)
            # This runs when the step next waits. Most steps finish first, and then one write stores both.
            asyncio.get_running_loop().call_soon(self._start_saving)
        return self.entries[key]

    def read(self, memory_ids: Sequence[str]) -> None:
        self.memory_ids.update(memory_ids)

    async def is_held(self) -> bool:
        """Asks PostgreSQL only near the lease's end, as after a freeze. If nobody took the step, it goes on."""
        while not self._overtaken and time.monotonic() > self.good_until - _SPARE_SHARE * self.terms.seconds:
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

    async def finish(self, outcome: Outcome, result: FrozenResult, now: datetime) -> list[str]:
        """Stores the outcome, and ends the task if there is a result. Raises Overtaken when nothing was stored.

        For a specialist, returns the task's finished steps.
        """
        keys = self._take_unsaved()
        if self._saving:
            await asyncio.shield(self._saving)
        row = await self._save(keys, outcome.SerializeToString(), *result, not outcome.envelopes, now, *self.spent)
        if not row["stored"]:
            raise Overtaken
        return row["finished"] or []

    async def end_through(self, commit: Commit) -> None:
        """As `finish`, where `commit` supplies the outcome and the result. Raises Overtaken when nothing was stored."""
        keys = self._take_unsaved()
        if self._saving:
            await asyncio.shield(self._saving)
        arguments = self._arguments(keys, *_UNFINISHED, *self.spent)
        if not (await commit(EndingStatement(SQL["save_step"], arguments, "stored", self.key[2:])))["stored"]:
            raise Overtaken

    def _start_saving(self) -> None:
        if self._unsaved:
            self._saving = asyncio.create_task(self._save(self._take_unsaved(), *_UNFINISHED, *_NOTHING_SPENT))

    def _take_unsaved(self) -> list[str]:
        keys, self._unsaved = self._unsaved, []
        return keys

    def _arguments(self, keys: list[str], *ending: object) -> tuple[object, ...]:
        entries = keys, [self.entries[key] for key in keys]
        return *self.key, self.token, *entries, [*self.memory_ids], self.brief.context.revision, *ending

    async def _save(self, keys: list[str], *ending: object) -> asyncpg.Record:
        row = await self.terms.save(*self._arguments(keys, *ending))
        self._overtaken |= not row["stored"]
        return row
