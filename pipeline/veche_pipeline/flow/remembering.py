"""Stores a result together with the facts that it leaves for later tasks.

Every task is first decided without a lock, at one revision of its tenant's memory. If it leaves no facts, that decision
stands: it is the one that the task would get right after that revision. If it leaves some, it comes here. A batch of
such tasks takes the tenant's memory lock, and each is decided once more, seeing what those before it left. So the log's
order is a one-at-a-time order of all tasks, and no task is ever tried a third time, however many contend.
"""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import partial
from weakref import WeakValueDictionary

from asyncpg import Record

from veche_pipeline.core.batching import Batcher
from veche_pipeline.core.retry import retry
from veche_pipeline.database.erasing import between_erasures
from veche_pipeline.ledger.endings import EndingStatement, FinalEnding, finalize_endings, reserve_endings
from veche_pipeline.ledger.tasks import Acceptance
from veche_pipeline.memory.memories import Memories
from veche_pipeline.memory.remembered import RememberedFacts
from veche_pipeline.memory.store.log import Log
from veche_pipeline.memory.views import Views
from veche_pipeline.steps import outcomes
from veche_pipeline.teams.team import Team
from veche_schemas.errors import Failure
from veche_schemas.v1.envelope_pb2 import Brief, Outcome

# The rules run on the event loop while the lock is held, so a batch must stay short.
_MOST_IN_A_BATCH = 128


@dataclass(eq=False)
class Ending:
    """One task whose first decision leaves facts."""

    brief: Brief
    team: Team
    # Decides again, over the memories that it is given and with no other reads. It must not raise Failure.
    decide: Callable[[Memories], Awaitable[Acceptance]]
    earlier: Sequence[Outcome] = ()
    # What was stored. None until then, and if the ledger did not let this worker end the task.
    final: FinalEnding | None = None


class Remembering:
    def __init__(self, log: Log, views: Views) -> None:
        self._log = log
        self._views = views
        # One for each tenant, so that no tenant waits for another's lock.
        self._batchers: WeakValueDictionary[str, Batcher[tuple[Ending, EndingStatement], Record]] = (
            WeakValueDictionary()
        )

    async def commit(self, ending: Ending, statement: EndingStatement) -> Record:
        """The result and its facts are durable on return, or neither is. Waits out an outage, and is safe to repeat."""
        tenant = ending.brief.task.tenant
        if (batcher := self._batchers.get(tenant)) is None:
            run = partial(self._commit_with_retries, tenant)
            batcher = self._batchers[tenant] = Batcher(run, most=_MOST_IN_A_BATCH)
        return await batcher((ending, statement))

    async def _commit_with_retries(self, tenant: str, batch: list[tuple[Ending, EndingStatement]]) -> list[Record]:
        # An ending erasure frees the tenant's memory a moment before its tasks.
        commit = partial(self._commit_together, tenant, batch)
        return await retry(lambda: between_erasures(self._log.pool, tenant, commit))

    async def _commit_together(self, tenant: str, batch: list[tuple[Ending, EndingStatement]]) -> list[Record]:
        finals: dict[Ending, FinalEnding] = {}
        await self._views.clashes.warm_up(self._log, tenant, {ending.team for ending, _ in batch})
        async with self._log.edit(tenant) as edit:
            rows = await reserve_endings(edit.connection, [statement for _, statement in batch])
            ours = [pair for pair, row in zip(batch, rows, strict=True) if row[pair[1].took_effect]]
            if not ours:
                return rows
            facts = RememberedFacts(edit, tenant, self._log, self._views)
            await facts.prepare([ending.brief for ending, _ in ours])
            for ending, _ in ours:
                finals[ending] = await _decide_and_remember(ending, facts)
            await finalize_endings(edit.connection, [(each, finals[ending]) for ending, each in ours], edit.now)
        for ending, final in finals.items():
            ending.final = final
        return rows


async def _decide_and_remember(ending: Ending, facts: RememberedFacts) -> FinalEnding:
    decided = await ending.decide(facts.memories)
    brief, outcome = decided.brief, decided.opening
    try:
        for left in outcome.remembered:
            outcome.receipts.extend(await facts.write(left, brief, ending.team))
    except Failure as failure:
        outcome.ClearField("envelopes")
        outcome.result.CopyFrom(outcomes.failed(failure.error).result)
    outcome.ClearField("remembered")
    result = outcomes.take_result(outcome, brief, ending.earlier)
    assert result is not None
    return FinalEnding(brief, outcome, result, result.SerializeToString(), decided.memory_ids)
