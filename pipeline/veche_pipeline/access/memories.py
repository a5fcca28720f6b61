"""Memory and the rules, as far as one caller may use them."""

import uuid
from dataclasses import dataclass

from veche_pipeline.access.refusals import NotFound
from veche_pipeline.access.scopes import check_scope, visible_memories
from veche_pipeline.access.screening import screen, screen_event
from veche_pipeline.access.targets import check_targets
from veche_pipeline.access.teams import team_for
from veche_pipeline.access.transport import Transport
from veche_pipeline.core.callers import Caller, Forbidden
from veche_pipeline.core.names import DEFAULT_NAME, check_name, require_names
from veche_pipeline.database.pool import Pool
from veche_pipeline.ledger.team_versions import TeamVersions
from veche_pipeline.memory.memories import Memories
from veche_pipeline.memory.store.history import changes_of
from veche_pipeline.memory.store.versions import versions_of
from veche_pipeline.roles.validation import validate
from veche_pipeline.text.sensitive.secrets import redact
from veche_schemas.errors import Failure, Invalid
from veche_schemas.v1.api_pb2 import (
    RIGHT_READ,
    CheckReport,
    CheckRequest,
    MemoryHistory,
    RecallRequest,
    Recollection,
)
from veche_schemas.v1.memory_command_pb2 import AddMemories, MemoryCommand, MemoryEvent
from veche_schemas.v1.memory_pb2 import Memory, Receipt
from veche_schemas.v1.task_pb2 import Task

MOST_RECALLED = 1000


@dataclass(frozen=True)
class MemoryAccess:
    pool: Pool
    memories: Memories
    teams: TeamVersions
    transport: Transport

    async def remember(self, caller: Caller, memory: Memory) -> Receipt:
        """A refusal by the write policy is a receipt. A malformed memory raises Failure."""
        try:
            (receipt,) = (await self.execute(caller, MemoryCommand(add=AddMemories(memories=[memory])))).receipts
        except Failure as failure:
            failure.error.field = failure.error.field.removeprefix("add").removeprefix(".memories[0].")
            raise
        if receipt.HasField("error"):
            raise Failure(receipt.error.code, receipt.error.message, field=receipt.error.field)
        return receipt

    async def execute(self, caller: Caller, command: MemoryCommand) -> MemoryEvent:
        """Raises Failure, in which case nothing changed."""
        await self.admit(caller, command)
        event = await self.transport.execute(command)
        await screen_event(self.pool, caller, command, event)
        if event.HasField("error"):
            raise Failure(event.error.code, event.error.message, field=event.error.field)
        return event

    async def admit(self, caller: Caller, command: MemoryCommand) -> None:
        """Binds the command to the caller, and gives it the stored ids of its memories. Raises Failure to refuse it."""
        caller.check_tenant(command.tenant)
        for n, memory in enumerate(command.add.memories):
            caller.check_tenant(memory.tenant, f"add.memories[{n}].tenant")
        caller.admit_command(command)
        command.id, command.actor = caller.own_id(command.id or uuid.uuid4().hex), caller.name
        # As a worker checks it. There a bad one would be a dead letter, and enough of those halt the worker.
        require_names(command, "id")
        await self._check_scopes(caller, command)
        if caller.teams:
            await self._name_teams(caller, command)
        await self._name_new_memories(caller, command)
        await self._name_targets(caller, command)
        await check_targets(self.pool, caller, command)

    async def recall(self, caller: Caller, request: RecallRequest) -> Recollection:
        if not request.question.strip():
            raise Invalid("is required", field="question")
        if request.limit > MOST_RECALLED:
            raise Invalid(f"is above {MOST_RECALLED:,}", field="limit")
        task = await self._as_task(caller, request, Task(question=request.question))
        task.question = redact(task.question)  # As intake does, since the embedder can be another company's.
        selection = await self.memories.select(
            task,
            team=await team_for(self.teams, caller, request.team),
            limit=request.limit or None,
            clearance=caller.clearance,
        )
        found = Recollection(memories=selection.memories, context=selection.context)
        await screen(self.pool, caller, contexts=[found.context], memories=found.memories)
        return found

    async def check(self, caller: Caller, request: CheckRequest) -> CheckReport:
        if not request.ask:
            raise Invalid("is required", field="ask")
        task = await self._as_task(caller, request, Task(ask=request.ask, facts=request.facts))
        team = await team_for(self.teams, caller, request.team)
        decision = await self.memories.decide(task, team=team, clearance=caller.clearance)
        verdict = decision.verdict
        return CheckReport(
            conclusions=verdict.conclusions, violations=verdict.violations, escalations=verdict.escalations
        )

    async def history(self, caller: Caller, id_: str) -> MemoryHistory:
        caller.require(RIGHT_READ)
        found = MemoryHistory(memory=await self._find(caller, id_, "id"))
        if caller.owns(found.memory.user):
            found.changes.extend(await changes_of(self.pool, caller.tenant, [found.memory.id]))
            versions = await versions_of(self.pool, found.memory)
            found.versions.extend(version for version in versions if caller.sees(version))
        await screen(self.pool, caller, memories=[found.memory, *found.versions], changes=found.changes)
        return found

    async def _name_teams(self, caller: Caller, command: MemoryCommand) -> None:
        """For a caller that is limited to some teams. It writes only for those."""
        for memory in command.add.memories:
            memory.team = (await team_for(self.teams, caller, memory.team or command.team)).served_as
        if command.team or command.HasField("edition"):
            command.team = (await team_for(self.teams, caller, command.team)).served_as

    async def _name_new_memories(self, caller: Caller, command: MemoryCommand) -> None:
        for memory in (*command.add.memories, command.correct.replacement):
            if memory.id:
                memory.id = caller.own_id(memory.id)
        siblings = {memory.id for memory in command.add.memories}
        for n, memory in enumerate(command.add.memories):
            for at, parent in enumerate(memory.derived_from):
                field = f"add.memories[{n}].derived_from[{at}]"
                is_new = (own := caller.own_id(parent)) in siblings
                memory.derived_from[at] = own if is_new else (await self._find(caller, parent, field)).id

    async def _name_targets(self, caller: Caller, command: MemoryCommand) -> None:
        """Whose a memory is, and how sensitive, never changes, so looking before the command runs is enough."""
        for action in ("approve", "retract", "correct"):
            if command.HasField(action):
                target = getattr(command, action)
                target.id = (await self._find_own(caller, target.id, f"{action}.id")).id
        for n, id_ in enumerate(command.feedback.ids):
            command.feedback.ids[n] = (await self._find_own(caller, id_, f"feedback.ids[{n}]")).id
        if command.erase.memory_id:
            command.erase.memory_id = (await self._find_own(caller, command.erase.memory_id, "erase.memory_id")).id

    async def _find_own(self, caller: Caller, id_: str, field: str) -> Memory:
        memory = await self._find(caller, id_, field)
        if not caller.owns(memory.user):
            raise Forbidden("This memory is shared, and this caller speaks for one user.", field=field)
        if not caller.may_use(memory.team or DEFAULT_NAME):
            raise Forbidden("This memory was written for a team that this caller may not use.", field=field)
        return memory

    async def _find(self, caller: Caller, id_: str, field: str) -> Memory:
        check_name(id_, field, required=True)
        names = caller.own_id(id_), id_
        visible = await visible_memories(self.pool, caller, names)
        for name in names:
            if name in visible:
                return visible[name]
        raise NotFound("memory", field=field)

    async def _as_task(self, caller: Caller, scope: RecallRequest | CheckRequest, task: Task) -> Task:
        task.MergeFrom(Task(id="unstored", user=scope.user, project=scope.project, session=scope.session))
        caller.admit_task(task, RIGHT_READ)
        validate(task)
        await check_scope(self.pool, caller, task.project, task.session)
        return task

    async def _check_scopes(self, caller: Caller, command: MemoryCommand) -> None:
        """A receipt would tell of the shared memories that a new one repeats or contradicts."""
        scopes = {(each.project, each.session): f"add.memories[{n}]." for n, each in enumerate(command.add.memories)}
        scopes.setdefault((command.edition.project, ""), "edition.")
        for (project, session), within in scopes.items():
            await check_scope(self.pool, caller, project, session, within=within)
