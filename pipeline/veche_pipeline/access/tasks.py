"""Tasks, as far as one caller may submit, follow and read them."""

import asyncio
import hashlib
import uuid
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import dataclass

from asyncpg import Record

from veche_pipeline.access.refusals import IdTaken, NotFound
from veche_pipeline.access.scopes import check_scope
from veche_pipeline.access.screening import screen
from veche_pipeline.access.sql import SQL
from veche_pipeline.access.teams import require_clearance, team_for
from veche_pipeline.access.trace_notes import annotate
from veche_pipeline.access.transport import Transport
from veche_pipeline.core.callers import Caller, Forbidden
from veche_pipeline.core.clock import Clock
from veche_pipeline.core.names import DEFAULT_NAME, LONGEST_NAME, check_name
from veche_pipeline.core.retry import backoff
from veche_pipeline.database.pool import Pool
from veche_pipeline.ledger.tasks import Tasks
from veche_pipeline.ledger.team_versions import TeamVersions
from veche_pipeline.ledger.waiting import WaitingTasks
from veche_pipeline.roles.intake import require_something_to_decide
from veche_pipeline.roles.validation import validate
from veche_schemas.errors import Failure, Invalid
from veche_schemas.topics import digest
from veche_schemas.v1.api_pb2 import RIGHT_ASK, RIGHT_FEEDBACK, RIGHT_READ, RIGHT_REVIEW, Progress, Ruling, WaitingFor
from veche_schemas.v1.envelope_pb2 import Brief
from veche_schemas.v1.memory_pb2 import SOURCE_OPERATOR
from veche_schemas.v1.result_pb2 import STATUS_ESCALATED, Result
from veche_schemas.v1.task_command_pb2 import Cancel, Feedback, TaskCommand
from veche_schemas.v1.task_pb2 import Task
from veche_schemas.v1.trace_pb2 import Trace, TracedStep


@dataclass(frozen=True)
class TaskHandle:
    """A task that a caller has been found to have access to."""

    caller: Caller
    task_id: str
    # Set for the caller who has just sent it.
    digest: bytes | None = None
    sending: asyncio.Future[Result | None] | None = None


@dataclass(frozen=True)
class TaskAccess:
    pool: Pool
    tasks: Tasks
    waiting: WaitingTasks
    teams: TeamVersions
    transport: Transport
    clock: Clock

    async def submit(self, caller: Caller, task: Task, *, is_event: bool = False) -> TaskHandle:
        """On return the task is durable. The same task again gets the same result."""
        caller.check_tenant(task.tenant)
        caller.admit_task(task)
        if not is_event:
            task.ClearField("origin")
        if task.reply_topic:
            raise Forbidden("Only a task that comes through Kafka may name a topic.", field="reply_topic")
        if task.follows:
            task.follows = (await self.find(caller, task.follows, field="follows")).task_id
        task.id = caller.own_id(task.id or uuid.uuid4().hex)
        task.after[:] = [*map(caller.own_id, task.after)]
        if len(task.id) > LONGEST_NAME:
            raise Invalid(f"is longer than {LONGEST_NAME - len(caller.id_prefix)} characters", field="id")
        await check_scope(self.pool, caller, task.project, task.session)
        return await self._send(caller, task)

    async def decide(self, caller: Caller, task_id: str, ruling: Ruling) -> TaskHandle:
        """Runs an escalated task again with a person's ruling. Of two different rulings, the first stands."""
        caller.admit_task(Task(facts=ruling.facts), RIGHT_REVIEW)
        if not (ruling.text.strip() or ruling.facts):
            raise Invalid("is required, unless the ruling has facts", field="text")
        trace = await self.trace(await self.find(caller, task_id))
        if trace.result.status != STATUS_ESCALATED:
            raise Invalid("This task was not escalated.", field="id")
        case = trace.brief.task
        name = await self._ruling_id(case)
        task = Task(id=name, tenant=case.tenant, follows=case.id, reply_topic=case.reply_topic, facts=ruling.facts)
        if ruling.text.strip():
            task.documents.add(id=name, title="A person's ruling", text=ruling.text, source=SOURCE_OPERATOR)
        decided_by = trace.followed_by or name
        with suppress(IdTaken):
            if decided_by == name:
                return await self._send(caller, task)
        raise IdTaken(f"This task was already decided. See {decided_by}.")

    async def _ruling_id(self, case: Task) -> str:
        """The same for every ruling on a case, so that a repeat is harmless, until one fails or is cancelled."""
        name = first = f"ruling-{hashlib.sha256(case.id.encode()).hexdigest()[:16]}"
        attempt = 1
        while await self.pool.fetchval(SQL["gave_up_case"], case.tenant, name):
            attempt += 1
            name = f"{first}-{attempt}"
        return name

    async def find(self, caller: Caller, task_id: str, *, field: str = "id") -> TaskHandle:
        caller.require(RIGHT_READ)
        return await self._find(caller, task_id, field)

    async def cancel(self, caller: Caller, task_id: str) -> TaskHandle:
        """Only a task that is known can be cancelled, so no caller can reserve an id."""
        caller.require(RIGHT_ASK)
        handle = await self._find(caller, task_id, "id")
        command = TaskCommand(tenant=caller.tenant, task_id=handle.task_id, cancel=Cancel())
        await self.transport.command(command, caller.name)
        return handle

    async def give_feedback(self, caller: Caller, task_id: str, feedback: Feedback) -> None:
        """Checks all that a worker would, since there a bad command is a dead letter that its sender never sees."""
        caller.require(RIGHT_FEEDBACK)
        handle = await self._find(caller, task_id, "id")
        if not feedback.HasField("correct"):
            raise Invalid("is required", field="correct")
        if isinstance(await self.outcome(handle, wait_seconds=0), Progress):
            raise Invalid("This task has no result yet.", field="id")
        command = TaskCommand(task_id=handle.task_id, feedback=feedback)
        caller.admit_task_command(command)
        await self.transport.command(command, caller.name)

    async def outcome(self, handle: TaskHandle, *, wait_seconds: float) -> Result | Progress:
        """The result, as soon as there is one, or else how far the task has come when the time is up."""
        if handle.sending and handle.sending.done() and (result := handle.sending.result()):
            return await self._screened(handle.caller, result)
        until = asyncio.get_running_loop().time() + wait_seconds
        async for state in self._states(handle, until):
            if state["ended"]:
                return await self.result(handle)
        return await self._progress(handle, state)

    async def follow(self, handle: TaskHandle) -> AsyncIterator[Result | Progress]:
        """The progress, at least twice a second and changed or not, and last the result."""
        async for state in self._states(handle, float("inf")):
            yield await (self.result(handle) if state["ended"] else self._progress(handle, state))

    async def result(self, handle: TaskHandle) -> Result:
        """Of a task that has ended."""
        if (result := await self.tasks.result(handle.caller.tenant, handle.task_id)) is None:
            raise NotFound("task")
        return await self._screened(handle.caller, result)

    async def trace(self, handle: TaskHandle) -> Trace:
        """Without the steps' journals, which are raw replies for a replay. Empty while the task is queued."""
        trace = await self.tasks.trace(handle.caller.tenant, handle.task_id) or Trace()
        await self._check_clearance(handle.caller, trace.brief if trace.HasField("brief") else trace.result)
        if handle.caller.user and trace.brief.HasField("advice"):
            trace.brief.ClearField("advice")  # It is drawn from the tasks of every user.
        memories = [*trace.brief.memories]
        for step in trace.steps:
            step.ClearField("journal")
            memories += [memory for sent in step.outcome.envelopes for memory in sent.finding.memories]
        await screen(self.pool, handle.caller, contexts=[trace.brief.context, trace.result.context], memories=memories)
        await annotate(trace, self.pool, self.teams)
        return trace

    async def _send(self, caller: Caller, task: Task) -> TaskHandle:
        validate(task)
        followed = await self._state(caller, task.follows) if task.follows else None
        team = await team_for(self.teams, caller, task.team or (followed and followed["team"]) or "")
        require_clearance(caller, team)
        if not task.follows and team.served_as != DEFAULT_NAME:
            task.team = team.served_as
        content = digest(task)
        state = await self._state(caller, task.id)
        if state is None or state["queued"]:
            if not task.follows:
                require_something_to_decide(task, team)
            return TaskHandle(caller, task.id, content, await self.transport.send(task, caller.name))
        if state["digest"] not in (None, content):
            raise IdTaken
        return TaskHandle(caller, task.id, content)

    async def _find(self, caller: Caller, task_id: str, field: str) -> TaskHandle:
        check_name(task_id, field)
        own = caller.own_id(task_id)
        for name in dict.fromkeys((own, task_id)):
            state = await self._state(caller, name)
            # A queued or erased task has no user, so its id alone says whose it is.
            is_own = state and (caller.owns(state["user_id"]) or (name == own and not state["user_id"]))
            if state and is_own and (state["queued"] or caller.may_use(state["team"])):
                return TaskHandle(caller, name)
        raise NotFound("task", field=field)

    async def _states(self, handle: TaskHandle, until: float) -> AsyncIterator[Record]:
        """At least one, and the last is the first that has ended."""
        loop, waits, sending = asyncio.get_running_loop(), backoff(0.04, 0.5), handle.sending
        while True:
            if sending and sending.done():
                sending.result()
                sending = None
            state = await self._state(handle.caller, handle.task_id)
            if state is None:
                raise NotFound("task")
            if state["rejection"] and not sending:
                raise Failure(state["rejection"], "Intake rejected this task. Send it again and wait, to see why.")
            if handle.digest and state["digest"] not in (None, handle.digest):
                raise IdTaken
            yield state
            if state["ended"] or loop.time() >= until:
                return
            await asyncio.wait([sending or loop.create_future()], timeout=min(next(waits), until - loop.time()))

    async def _state(self, caller: Caller, task_id: str) -> Record | None:
        return await self.pool.fetchrow(SQL["task_state"], caller.tenant, task_id)

    async def _progress(self, handle: TaskHandle, state: Record) -> Progress:
        steps = await self.pool.fetch(SQL["task_steps"], handle.caller.tenant, handle.task_id)
        reason = None if steps else await self.waiting.reason(handle.caller.tenant, handle.task_id, self.clock())
        return Progress(
            task_id=handle.task_id,
            queued=state["queued"],
            steps=[TracedStep(**step) for step in steps],
            waiting_for=WaitingFor.Value(f"WAITING_FOR_{reason or 'unspecified'}".upper()),
        )

    async def _screened(self, caller: Caller, result: Result) -> Result:
        await self._check_clearance(caller, result)
        await screen(self.pool, caller, contexts=[result.context])
        return result

    async def _check_clearance(self, caller: Caller, work: Brief | Result) -> None:
        if work.team_version:
            if not caller.may_use(work.team or DEFAULT_NAME):
                raise NotFound("task")
            require_clearance(caller, await self.teams.get(work.team_version, work.team))
