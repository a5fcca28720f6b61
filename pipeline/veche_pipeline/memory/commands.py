"""Carries out each MemoryCommand once, and stores its answer in the same transaction."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from veche_pipeline.core import actors
from veche_pipeline.core.names import check_name
from veche_pipeline.database.pool import statements
from veche_pipeline.memory.erasure.kafka_retention import KafkaRetention
from veche_pipeline.memory.erasure.purging import Purger
from veche_pipeline.memory.erasure.records import ErasureRecords
from veche_pipeline.memory.erasure.removal import erase
from veche_pipeline.memory.review import decisions as review
from veche_pipeline.memory.review.staleness import require_as_seen
from veche_pipeline.memory.rules.clashes import Clashes
from veche_pipeline.memory.store import history
from veche_pipeline.memory.store.answers import CommandAnswers, without_actor
from veche_pipeline.memory.store.log import POLICY, Edit, Log
from veche_pipeline.memory.store.scopes import digest
from veche_pipeline.memory.write.admission import LONGEST_REFERENCE, MOST_ITEMS
from veche_pipeline.memory.write.conflicts import AUDITOR, ConflictResolver
from veche_pipeline.memory.write.editions import put_in_force
from veche_pipeline.memory.write.writer import Writer
from veche_pipeline.text.sensitive.secrets import redact
from veche_schemas.errors import Failure, Invalid
from veche_schemas.v1.memory_command_pb2 import MemoryCommand, MemoryEvent
from veche_schemas.v1.memory_pb2 import Memory, Receipt

if TYPE_CHECKING:
    from veche_pipeline.teams.team import Team

SQL = statements(Path(__file__).with_suffix(".sql"))
# An event must fit in a Kafka message.
_MOST_LISTED = 2000

Action = Callable[[Edit], Awaitable[MemoryEvent]]


class Commands:
    def __init__(self, log: Log, writer: Writer, clashes: Clashes, purger: Purger) -> None:
        self._log = log
        self._answers = CommandAnswers(log)
        self._writer = writer
        self._clashes = clashes
        self._purger = purger
        self._erasures = ErasureRecords(log.pool, log.clock)

    async def execute(
        self,
        command: MemoryCommand,
        *,
        team: Team,
        sent_at: datetime,
        via: str = "",
        kafka_retention: KafkaRetention | None = None,
    ) -> MemoryEvent:
        """Takes effect once. The answer, failure included, is durable and in the outbox on return.

        `team` serves unless the command names another, or is about a memory that was written for another.
        `via` is the way that the command came by, if its actor is only the sender's word. The log records both.
        Otherwise Veche has set the actor, and the same command from another is a repeat.

        Raises Invalid only for a command without a usable id or tenant, which nothing could answer.
        """
        check_name(command.tenant, "tenant", required=True)
        check_name(command.id, "id", required=True)
        event = await self._answers.repeat(self._log.pool, command)
        if event is None:
            content = command if via else without_actor(command)
            try:
                action = await self._prepare(_checked(command, via), team, sent_at)
                event = await self._once(content, _unless_stale(command, action))
            except Failure as failure:
                mentions = failure.mentions if isinstance(failure, review.LostCorrection) else ()
                event = await self._once(content, _answer(MemoryEvent(error=failure.error, error_mentions=mentions)))
        if event.HasField("erasure") and not event.erasure.checked:
            await self._purger.check(command.tenant, event.erasure)
            if kafka_retention:
                kafka_retention.add_to(event.erasure)
            await self._erasures.keep(command.tenant, event.erasure)
            await self._answers.complete(event)
        return event

    async def _once(self, command: MemoryCommand, action: Action) -> MemoryEvent:
        async with self._log.edit(command.tenant) as edit:
            # Another worker may have got here first.
            if earlier := await self._answers.repeat(edit.connection, command):
                return earlier
            event = await action(edit)
            event.tenant, event.command_id = command.tenant, command.id
            event.truncated = max(len(event.affected_tasks), len(event.receipts)) > _MOST_LISTED
            del event.affected_tasks[:-_MOST_LISTED], event.receipts[_MOST_LISTED:]
            await self._answers.store(edit, command, event)
        return event

    async def _prepare(self, command: MemoryCommand, team: Team, sent_at: datetime) -> Action:
        """Does what is slow before the tenant is locked."""
        team = await self._team_for(command, team)
        if command.HasField("add"):
            receipts = await self._writer.add(_records(command), team=team, sent_at=sent_at)
            return _answer(MemoryEvent(receipts=receipts))
        if command.HasField("correct"):
            return await self._correction(command, team, sent_at)
        tenant, actor = command.tenant, command.actor

        async def erasure(edit: Edit) -> MemoryEvent:
            return MemoryEvent(erasure=await erase(edit, tenant, command.erase, actor=actor, requested_at=sent_at))

        actions: dict[str | None, Action] = {
            "approve": lambda edit: review.approve(ConflictResolver(edit, self._clashes, team), command),
            "retract": lambda edit: review.retract(ConflictResolver(edit, self._clashes, team), command),
            "feedback": lambda edit: review.feedback(edit, command, team.config.memory),
            "consent": lambda edit: _consent(edit, command),
            "revert": lambda edit: history.revert(edit, command),
            "erase": erasure,
            "edition": lambda edit: put_in_force(edit, command, team.config.memory),
        }
        return actions[command.WhichOneof("action")]

    async def _team_for(self, command: MemoryCommand, otherwise: Team) -> Team:
        """The one that it names, or else the one that its memory was written for. Raises Invalid."""
        teams = self._clashes.teams
        if not (target := command.approve.id or command.retract.id or command.correct.id):
            return await teams.named(command.team, otherwise=otherwise)
        await teams.refresh()
        stored = (await history.stored_memories(self._log.pool, command.tenant, [target])).get(target)
        own = teams.writer_of(stored, otherwise=otherwise) if stored else otherwise
        return await teams.named(command.team, otherwise=own)

    async def _correction(self, command: MemoryCommand, team: Team, sent_at: datetime) -> Action:
        old = await history.History(self._log.pool).memory(command.tenant, command.correct.id)
        record = review.corrected(old, command.correct.replacement, id_=_derived_id(command, 0))
        record.team = team.served_as
        (proposal,) = await self._writer.prepare([record], team=team, sent_at=sent_at)
        if isinstance(proposal, Receipt):
            raise Failure(
                proposal.error.code, proposal.error.message, field=f"correct.replacement.{proposal.error.field}"
            )
        embedder = self._writer.embedder.name
        return lambda edit: review.correct(
            ConflictResolver(edit, self._clashes, team), command, proposal, embedder=embedder
        )


def _checked(sent: MemoryCommand, via: str) -> MemoryCommand:
    """A copy with its note redacted and its actor as the log has it. Raises Invalid."""
    command = MemoryCommand.FromString(sent.SerializeToString())
    if not (action := command.WhichOneof("action")):
        raise Invalid("is required", field="action")
    check_name(command.actor, "actor", required=action != "add")
    if command.actor in (POLICY, AUDITOR):
        raise Invalid(f"'{command.actor}' is reserved for Veche's own decisions", field="actor")
    for field, size, most in (
        ("note", len(command.note), LONGEST_REFERENCE),
        ("add.memories", len(command.add.memories), _MOST_LISTED),
        ("feedback.ids", len(command.feedback.ids), MOST_ITEMS),
    ):
        if size > most:
            raise Invalid(f"has a length of {size:,}, and the limit is {most:,}", field=field)
    for id_ in (command.approve.id, command.retract.id, command.correct.id, *command.feedback.ids):
        check_name(id_, f"{action}.id")
    command.note = redact(command.note)
    if via:
        command.actor = actors.actor(command.actor, via)
    return command


def _records(command: MemoryCommand) -> list[Memory]:
    for at, record in enumerate(command.add.memories):
        if record.tenant not in ("", command.tenant):
            raise Invalid("differs from the command's tenant", field=f"add.memories[{at}].tenant")
        record.tenant, record.id = command.tenant, record.id or _derived_id(command, at)
        record.ClearField("task_id")
    return list(command.add.memories)


def _derived_id(command: MemoryCommand, at: int) -> str:
    return digest(command.id, str(at)).hex()[:16]


def _unless_stale(command: MemoryCommand, action: Action) -> Action:
    async def checked(edit: Edit) -> MemoryEvent:
        await require_as_seen(edit, command)
        return await action(edit)

    return checked


def _answer(event: MemoryEvent) -> Action:
    async def action(_: Edit) -> MemoryEvent:
        return event

    return action


async def _consent(edit: Edit, command: MemoryCommand) -> MemoryEvent:
    check_name(command.consent.user, "consent.user", required=True)
    await edit.connection.execute(
        SQL["opt_in" if command.consent.remember else "opt_out"], command.tenant, command.consent.user
    )
    return MemoryEvent()
