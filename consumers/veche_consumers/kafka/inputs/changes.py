"""What a worker does with a batch of the events of an input into memory."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from aiokafka import ConsumerRecord

from veche_consumers.kafka.batches import Settle
from veche_consumers.kafka.input_names import InputName
from veche_consumers.kafka.publisher import Publisher
from veche_consumers.runtime import Runtime
from veche_pipeline.core.retry import retry
from veche_pipeline.core.roles import Role
from veche_pipeline.memory.changes.events import ChangeEvent
from veche_pipeline.steps import outcomes
from veche_pipeline.teams.team import Team
from veche_schemas.errors import CannotStart, Failure
from veche_schemas.v1.dead_letter_pb2 import DeadLetter


@dataclass
class ChangeHandler:
    """`team` is replaced when a version is activated, and a batch keeps to one."""

    name: InputName
    team: Team
    runtime: Runtime
    publisher: Publisher
    outbox_filled: asyncio.Event

    async def __call__(self, records: Sequence[ConsumerRecord], settle: Settle) -> None:
        """Applies them in order. One that does not fit becomes a dead letter, and the others go on."""
        await self.publisher.send_dead_letters(await self.apply(self.team, records))
        self.outbox_filled.set()
        settle(range(len(records)))

    async def apply(self, team: Team, records: Sequence[ConsumerRecord]) -> list[tuple[ConsumerRecord, DeadLetter]]:
        """Returns those that could not be applied. A crash is narrowed down to the event that causes it."""
        events = [
            ChangeEvent(each.value, each.timestamp, each.topic, each.offset, each.partition, each.key, each.headers)
            for each in records
        ]
        letter = partial(DeadLetter, role=str(self.name), team=self.name.team, input=self.name.input)
        changes, registry = self.runtime.memory.changes, self.runtime.registry
        try:
            receipts = await retry(partial(changes.apply, events, team=team, name=self.name.input, registry=registry))
        except CannotStart:
            raise
        except Exception as error:
            if half := len(records) // 2:
                return [*await self.apply(team, records[:half]), *await self.apply(team, records[half:])]
            return [(records[0], letter(cause=outcomes.crash(Role.MEMORY, "", "", error)[1]))]
        return [
            (record, letter(cause=str(Failure(misfit.code, misfit.message, field=misfit.field)), malformed=True))
            for record, receipt in zip(records, receipts, strict=True)
            if (misfit := receipt.error).message
        ]
