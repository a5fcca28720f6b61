"""A task's arrival: intake and its commit."""

import asyncio
import time
from collections.abc import Mapping
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, replace
from datetime import UTC
from functools import partial

from veche_pipeline.core.clock import Clock
from veche_pipeline.core.retry import backoff, retry
from veche_pipeline.core.roles import Role
from veche_pipeline.core.tracing import span
from veche_pipeline.flow.arrival import Arrival, reject
from veche_pipeline.flow.dispatch import Dispatch
from veche_pipeline.flow.needs import Needs
from veche_pipeline.flow.preconditions import require_commands
from veche_pipeline.flow.remembering import Ending, Remembering
from veche_pipeline.flow.return_addresses import address_of_repeat, is_answered_at, is_same_event, store_address
from veche_pipeline.flow.sweeping import next_look, resumption
from veche_pipeline.learning.experience import Experience
from veche_pipeline.ledger.further_senders import FurtherSenders
from veche_pipeline.ledger.tasks import Acceptance, FrozenResult, Outdated, StoredTask, Tasks, freeze
from veche_pipeline.ledger.team_versions import TeamVersions
from veche_pipeline.ledger.waiting import Need
from veche_pipeline.memory.memories import Memories
from veche_pipeline.memory.store.answers import CommandAnswers
from veche_pipeline.roles import intake
from veche_pipeline.roles.following.case import case_of, followed_in, team_named_by
from veche_pipeline.roles.secret_checks import check_redaction
from veche_pipeline.roles.validation import validate
from veche_pipeline.steps import observing, outcomes
from veche_pipeline.teams.team import Team
from veche_schemas.errors import CannotStart, Failure, Invalid, Unavailable
from veche_schemas.v1.envelope_pb2 import Brief
from veche_schemas.v1.error_pb2 import ERROR_CODE_ID_REUSED, Error


def _failed(begun: Brief, failure: Failure) -> Acceptance:
    begun.context.revision = failure.revision
    return Acceptance(begun, outcomes.failed(failure.error), failure.memory_ids)


async def _decide_again(begun: Brief, completed: Brief, team: Team, memories: Memories) -> Acceptance:
    """For a task that intake ended. It keeps its context."""
    try:
        return await intake.set_out(deepcopy(completed), team, memories)
    except Failure as failure:
        return _failed(deepcopy(begun), failure)


@dataclass(frozen=True)
class Acceptor:
    tasks: Tasks
    senders: FurtherSenders
    teams: TeamVersions
    memories: Memories
    experience: Experience
    remembering: Remembering
    answers: CommandAnswers
    needs: Needs
    clock: Clock

    async def accept(self, arrival: Arrival) -> Dispatch:
        """On return the task is durable, or rejected. The same task again, from anyone, gives what was stored first.

        A new task starts at once, and one that waits goes on waiting. A worker or a server asks `Admitter.admit`.
        """
        task, address = arrival.task, arrival.address
        try:
            validate(task)
        except Invalid as invalid:
            return reject(task, invalid.error, address, content=arrival.digest)
        with span(Role.INTAKE, task.tenant, task.id, address.traceparent if address else "") as traceparent:
            try:
                with suppress(Outdated):
                    return await self._take_in(arrival, traceparent, may_read_again=True)
                # If a second erasure reaches what it reads now, the task is erased like any other reader.
                return await self._take_in(arrival, traceparent, may_read_again=False)
            except Invalid as invalid:
                return await self.refuse(arrival, invalid)

    async def start(self, waiting: Brief) -> Dispatch:
        """As `accept`, for a task that has waited. It keeps its first sender."""
        task, address = waiting.task, waiting.return_address if waiting.HasField("return_address") else None
        # The version whose input made a task must decide it. Any other task gets the one now in force.
        team = await retry(lambda: self.teams.of(waiting)) if task.HasField("origin") else None
        sent_at = waiting.sent_at.ToDatetime(UTC)
        return await self.accept(Arrival(task, sent_at, waiting.actor, address, team, waiting.digest))

    async def refuse(self, arrival: Arrival, invalid: Invalid) -> Dispatch:
        """For a well-formed task. One that an earlier version of the team accepted keeps its result."""
        task = arrival.task
        stored = await retry(lambda: self.tasks.find(task.tenant, task.id))
        if stored is None or (stored.waits and (arrival.waited_as or stored.digest is None)):
            return reject(task, invalid.error, arrival.address, content=arrival.digest)
        return await self.again(arrival, stored)

    async def _take_in(self, arrival: Arrival, traceparent: str, *, may_read_again: bool) -> Dispatch:
        task, started, fault = arrival.task, time.perf_counter(), ""
        earlier = await retry(lambda: followed_in(self.tasks, task)) if task.follows else None
        name = team_named_by(task, earlier)
        team = arrival.team or await retry(lambda: self.teams.for_new_task(name))
        case = case_of(task, earlier, team) if task.follows else None
        brief, secrets = intake.prepare(task, team, sent_at=arrival.sent_at, now=self.clock(), case=case)
        brief.actor, brief.digest = arrival.actor, arrival.waited_as or brief.digest
        store_address(brief, arrival.address, traceparent, case.earlier if case else None)
        try:
            acceptance = await retry(lambda: self._attempt(brief, secrets, team))
        except (Invalid, CannotStart):
            raise
        except Failure as failure:
            acceptance = _failed(brief, failure)
        except Exception as error:
            crash, fault = outcomes.crash(Role.INTAKE, task.tenant, task.id, error)
            acceptance = Acceptance(brief, outcomes.failed(crash), ())

        opening, now = acceptance.opening, self.clock()
        needs_model = (
            bool(opening.envelopes) and self.needs.of(team, only_asks=intake.only_asks(brief.task)) is Need.MODEL
        )
        outcomes.address(
            opening, acceptance.brief, sender=Role.INTAKE, traceparent=traceparent, without_model=not needs_model
        )
        result = outcomes.take_result(opening, acceptance.brief, ())
        store = partial(
            self.tasks.accept, acceptance, now=now, has_waited=bool(arrival.waited_as), may_read_again=may_read_again
        )
        if opening.remembered:
            ending = Ending(brief, team, partial(_decide_again, brief, acceptance.brief, team))
            commit, frozen = partial(self.remembering.commit, ending), freeze(None)
            stored = await store(result=frozen, due_at=now, commit=commit)
            if final := ending.final:
                result, frozen = final.result, FrozenResult(final.frozen, final.result.status)
        else:
            frozen, due_at = freeze(result), None if result else next_look(brief, now)
            stored = await store(result=frozen, due_at=due_at, needs_model=needs_model)
        if stored:
            return await self.again(arrival, stored)
        observing.step_done(Role.INTAKE, time.perf_counter() - started)
        if result:
            observing.task_ended(result, brief, now)
        about = task.tenant, task.id, task.reply_topic, brief.digest
        return Dispatch(
            *about, envelopes=opening.envelopes, result=frozen.value, fault=fault, return_address=brief.return_address
        )

    async def _attempt(self, begun: Brief, secrets: Mapping[str, str], team: Team) -> Acceptance:
        brief = Brief()
        brief.CopyFrom(begun)
        try:
            await check_redaction(brief, secrets, team, self.memories)
            if brief.task.after:
                await require_commands(self.answers, brief.task)
            return await intake.take_in(brief, team, self.memories, self.tasks, self.experience)
        except Unavailable:
            if self.clock() < brief.deadline.ToDatetime(UTC):
                raise
            return Acceptance(begun, outcomes.overdue(), ())

    async def again(self, arrival: Arrival, stored: StoredTask) -> Dispatch:
        """Answers a task whose id is taken."""
        task, address, first = arrival.task, arrival.address, stored.brief.return_address
        if stored.digest not in (None, arrival.digest) and not is_same_event(address, first):
            message = "This id already belongs to a task with other content. Give the new task an id of its own."
            return reject(
                task, Error(code=ERROR_CODE_ID_REUSED, message=message, field="id"), address, content=arrival.digest
            )
        observing.step_repeated(Role.INTAKE)
        if address is not None and not is_answered_at(address, first):
            if not stored.waits:
                stored = await self._once_ended(stored)
            # A task may wait for days, and no message can stay in hand for so long. So the sweeper answers this one.
            elif not await retry(partial(self.senders.add, stored, address, task.reply_topic)):
                return await self.accept(arrival)  # It has just started, ended or been rejected.
        dispatch = await retry(lambda: resumption(self.tasks, stored))
        address = address_of_repeat(address, first)
        return replace(dispatch, reply_topic=task.reply_topic, resumed=True, return_address=address)

    async def _once_ended(self, stored: StoredTask) -> StoredTask:
        """Whichever role ends a task answers only its first sender, so a second one waits here."""
        find, waits = partial(self.tasks.find, stored.tenant, stored.id), backoff(longest_seconds=1)
        while stored.result is None and (found := await retry(find)):
            stored = found
            await asyncio.sleep(0 if stored.result else next(waits))
        return stored
