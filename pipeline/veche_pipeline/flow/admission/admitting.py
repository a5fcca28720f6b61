"""The door of a worker or a server: a task goes on to intake, or is stored as it came and waits."""

import asyncio
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field
from datetime import timedelta
from weakref import WeakValueDictionary

from veche_pipeline.core.giving_way import GivingWay
from veche_pipeline.core.retry import backoff, retry
from veche_pipeline.core.weights import weight_of
from veche_pipeline.flow.accepting import Acceptor
from veche_pipeline.flow.admission.rates import Rates
from veche_pipeline.flow.admission.turns import Turns
from veche_pipeline.flow.arrival import Arrival
from veche_pipeline.flow.dispatch import Dispatch
from veche_pipeline.ledger.waiting import Need, Queue, WaitingTasks
from veche_pipeline.roles import intake
from veche_pipeline.roles.following.case import EarlierTask, case_of, followed_in, team_named_by
from veche_pipeline.roles.redaction import redact_task
from veche_pipeline.roles.secret_checks import check_redaction
from veche_pipeline.roles.validation import validate
from veche_pipeline.teams.team import Team
from veche_schemas.errors import Failure, Invalid
from veche_schemas.topics import digest
from veche_schemas.v1.envelope_pb2 import Brief
from veche_schemas.v1.task_pb2 import ROUTE_RULES, Task


@dataclass(frozen=True)
class Admitter:
    acceptor: Acceptor
    waiting: WaitingTasks
    turns: Turns
    rates: Rates
    giving_way: GivingWay
    # How long a task waits for a command or a case to arrive, and how long it waits in all.
    patience: timedelta
    longest_wait: timedelta
    # Set when the starter has something new to look at.
    news: asyncio.Event = field(default_factory=asyncio.Event)
    _orders: WeakValueDictionary[tuple[str, ...], asyncio.Lock] = field(default_factory=WeakValueDictionary)

    async def admit(self, arrival: Arrival) -> Dispatch:
        """As `Acceptor.accept`. A task that must wait is durable too, and has nothing to publish yet.

        The tasks of a session run in the order in which this was called for them. Copies of a task keep theirs too,
        or one that was sent after an erasure could be stored before the one that the erasure covers.
        """
        task = arrival.task
        order = (task.tenant, task.user, task.project, task.session) if task.session else (task.tenant, task.id)
        # Nothing above waits, and a lock serves in order of arrival.
        async with self._orders.setdefault(order, asyncio.Lock()):
            return await self._admit(arrival)

    async def wait_for_commands(self, task: Task) -> None:
        """For a process that has no starter. It returns once they have come, or its patience is used up."""
        if not (task.after and _is_well_formed(task)):
            return
        wanted, waits = Task(tenant=task.tenant, after=task.after), backoff(longest_seconds=0.5)
        with suppress(TimeoutError):  # Intake says which one is missing.
            async with asyncio.timeout(self.patience.total_seconds()):
                while await self.waiting.blocker(wanted, self.acceptor.clock()):  # noqa: ASYNC110
                    await asyncio.sleep(next(waits))

    async def need_of_follower(self, task: Task) -> Need | None:
        """By its case as that now stands. None if intake is going to refuse it."""
        try:
            earlier = await retry(lambda: followed_in(self.acceptor.tasks, task))
            if earlier is None:
                return None
            team = await retry(lambda: self.acceptor.teams.for_new_task(team_named_by(task, earlier)))
            return self.acceptor.needs.of(team, only_asks=_only_asks(task, earlier))
        except Failure:
            return None

    async def _admit(self, arrival: Arrival) -> Dispatch:
        task, blocked_by, earlier = arrival.task, None, None
        if (has_order := bool(task.session or task.after or task.follows)) and not _is_well_formed(task):
            return await self.acceptor.accept(arrival)
        try:
            if has_order:
                blocked_by = await self.waiting.blocker(task, self.acceptor.clock())
                earlier = await retry(lambda: followed_in(self.acceptor.tasks, task)) if task.follows else None
            team = arrival.team or await retry(lambda: self.acceptor.teams.for_new_task(team_named_by(task, earlier)))
            queue = task.tenant, self.acceptor.needs.of(team, only_asks=_only_asks(task, earlier))
            if blocked_by or not await self._may_start(queue):
                return await self._hold(arrival, team, queue, earlier, blocked_by)
        except Failure as failure:
            if isinstance(failure, Invalid) and has_order:
                return await self.acceptor.refuse(arrival, failure)
            # It can never run. Intake meets the same fault, and knows how to answer it.
            return await self.acceptor.accept(arrival)
        if queue[1] is Need.RULES:
            self.giving_way.note_quick_task()
            return await self.acceptor.accept(arrival)
        self.turns.enter(queue, weight := weight_of(task.ByteSize()))
        try:
            return await self.giving_way.run(task.tenant, self.acceptor.accept(arrival))
        finally:
            self.turns.leave(queue, weight)

    async def _may_start(self, queue: Queue) -> bool:
        tenant, _ = queue
        if not self.turns.may_start(queue):
            return False
        if (allowance := self.turns.allowances.get(tenant)) is None or not (rate := allowance.tasks_per_second):
            return True
        return bool(await self.rates.take(tenant, 1, per_second=rate)) and self.turns.may_start(queue)

    async def _hold(
        self, arrival: Arrival, team: Team, queue: Queue, earlier: EarlierTask | None, blocked_by: str | None
    ) -> Dispatch:
        """Raises Failure for a task that intake would refuse, as far as that is cheap to tell."""
        task, now = arrival.task, self.acceptor.clock()
        validate(task)
        brief = Brief(task=await self._redacted(arrival, team, earlier), digest=digest(task), actor=arrival.actor)
        brief.team, brief.team_version = team.served_as, team.version
        brief.sent_at.FromDatetime(arrival.sent_at)
        brief.accepted_at.FromDatetime(now)
        brief.deadline.FromDatetime(now + self.longest_wait)
        if task.HasField("deadline") and task.deadline.seconds < brief.deadline.seconds:
            brief.deadline.CopyFrom(task.deadline)
        if arrival.address is not None:
            brief.return_address.CopyFrom(arrival.address)
        user = (earlier and earlier.brief.task.user) or task.user
        stored = await self.waiting.add(
            brief, queue[1], user=user, blocked_by=blocked_by, patient_until=now + self.patience
        )
        if stored:
            return await self.acceptor.again(arrival, stored)
        if self.turns.note_waiting(queue, blocked=bool(blocked_by)):
            self.news.set()
        return Dispatch(task.tenant, task.id)

    async def _redacted(self, arrival: Arrival, team: Team, earlier: EarlierTask | None) -> Task:
        """Secrets are never stored, so this is the last chance to check that the verdict does not need them."""
        sent, task = arrival.task, deepcopy(arrival.task)
        if not sent.follows:
            intake.require_something_to_decide(sent, team)
            team.ontology.validate(sent.facts)
            team.ontology.validate_asks(sent.ask)
            intake.label_documents(task)  # If it never starts, a follower inherits them from here.
        if redact_task(task, earlier=earlier.brief.task if earlier else None):
            case = case_of(sent, earlier, team) if sent.follows else None
            brief, secrets = intake.prepare(sent, team, sent_at=arrival.sent_at, now=self.acceptor.clock(), case=case)
            await retry(lambda: check_redaction(brief, secrets, team, self.acceptor.memories))
        return task


def _is_well_formed(task: Task) -> bool:
    try:
        validate(task)
    except Invalid:
        return False
    return True


def _only_asks(task: Task, earlier: EarlierTask | None) -> bool:
    """A follower inherits its case's question and route."""
    if earlier is None:
        return intake.only_asks(task)
    case = earlier.brief.task
    return not (task.question or case.question) or (task.route or case.route) == ROUTE_RULES
