"""Trying an input's dead letter again, in this process.

The event is not put back on its topic. That belongs to another service, whose other readers would get it twice.
"""

import asyncio
from dataclasses import dataclass

from aiokafka import ConsumerRecord

from veche_consumers.kafka.input_names import InputName, kafka_inputs
from veche_consumers.kafka.inputs.allowed import allowed_topics
from veche_consumers.kafka.inputs.changes import ChangeHandler
from veche_consumers.kafka.inputs.events import EventHandler
from veche_consumers.kafka.publisher import Publisher
from veche_consumers.kafka.replies import Reply
from veche_consumers.runtime import Runtime
from veche_pipeline.teams.team import Team
from veche_schemas.errors import Invalid
from veche_schemas.v1.dead_letter_pb2 import DeadLetter
from veche_schemas.v1.result_pb2 import STATUS_INVALID, Result
from veche_schemas.v1.return_address_pb2 import ReturnAddress


@dataclass(frozen=True)
class InputResender:
    runtime: Runtime
    publisher: Publisher

    async def resend(self, letter: DeadLetter, record: ConsumerRecord) -> str:
        """Says what became of it, under the version now in force. Raises Invalid if it still fails."""
        name = InputName(letter.team, letter.input)
        team = await self._team_with(name)
        if letter.undelivered:
            return await self._reply_again(letter, team)
        if team.config.inputs[name.input].into == "memory":
            changes = ChangeHandler(name, team, self.runtime, self.publisher, asyncio.Event())
            for _, again in await changes.apply(team, [record]):
                raise Invalid(again.cause)
            return "applied to memory"
        handled = await EventHandler(name, team, self.runtime, self.publisher).handle_alone(record)
        if handled.dispatch:
            await self.publisher.publish(handled.dispatch)
        if handled.letter:
            raise Invalid(handled.letter.cause)
        return f"read as task {handled.dispatch.task_id}" if handled.dispatch else "skipped, as it is a tombstone"

    async def _team_with(self, name: InputName) -> Team:
        runtime, teams = self.runtime, await self.runtime.teams.active()
        if name not in (inputs := kafka_inputs(teams.values())):
            raise Invalid(f"the team {name.team} no longer has an input {name.input} that reads a topic")
        allowed = await allowed_topics(runtime.settings, runtime.pool, runtime.teams, as_recorded=True)
        if refusal := allowed.refusals(inputs).get(name):
            raise Invalid(refusal)
        return teams[name.team]

    async def _reply_again(self, letter: DeadLetter, team: Team) -> str:
        """The ledger's result is sent, and not the letter's copy, since the task may have been erased."""
        if not (topic := team.config.inputs[letter.input].results):
            raise Invalid(f"the input {letter.input} no longer has a results topic")
        address = ReturnAddress(topic=topic, input=letter.input, team=letter.team, team_version=team.version)
        reply = Reply(address, letter.value, None)
        if Result.FromString(letter.value).status != STATUS_INVALID:
            stored = await self.runtime.tasks.find(letter.tenant, letter.task_id)
            if stored is None or stored.result is None:
                raise Invalid("retention has removed its task")
            reply = Reply(address, stored.result, stored.digest)
        if reply.digest or reply.result == letter.value:
            address.MergeFrom(ReturnAddress(headers=letter.headers, key=letter.key if letter.HasField("key") else None))
        await self.publisher.send_replies([reply])
        return f"sent to {topic}"
