"""Plays back what a task's steps learned from outside."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from veche_pipeline.ledger.steps import step_key
from veche_pipeline.models.chat.endpoints import Chat, Endpoint
from veche_pipeline.models.chat.reply import ModelReply
from veche_pipeline.models.chat.request import ChatRequest
from veche_pipeline.roles.agents import out_of_time
from veche_pipeline.steps.step import Journal, Services
from veche_pipeline.teams.team import Team
from veche_schemas.v1.envelope_pb2 import Envelope
from veche_schemas.v1.trace_pb2 import Trace, TracedStep


class Unanswered(BaseException):
    """A step needs a reply from outside that was never recorded, and cannot get one. Roles let this pass."""


class _NoModel:
    async def complete(self, request: ChatRequest) -> ModelReply:
        raise Unanswered


@dataclass(frozen=True)
class _Playback:
    entries: Mapping[str, bytes]
    team: Team

    async def once(self, key: str, produce: Callable[[], Awaitable[bytes]]) -> bytes:
        if key in self.entries:
            return self.entries[key]
        if agent := self.team.config.roster.get(key.partition("/")[0]):
            # A finished step lacks an entry only if its agent was stopped while it waited for that one.
            raise out_of_time(agent)
        return await produce()

    def read(self, memory_ids: Sequence[str]) -> None:
        """The ledger has them from the first run."""


class Recording:
    def __init__(self, trace: Trace, team: Team) -> None:
        """`team` is the version that the task ran under."""
        self.team = team
        self._steps = {(step.role, step.round, step.part): step for step in trace.steps}
        self._sent = {_place(sent): sent for step in trace.steps for sent in step.outcome.envelopes}
        self.endpoints: Mapping[str, str] = next(
            (step.outcome.endpoints for step in trace.steps if step.outcome.endpoints), {}
        )

    def exactly(self, services: Services, envelope: Envelope) -> tuple[Services, Journal]:
        """The step gets its recorded reads and replies and nothing else, whatever endpoints this process has."""
        step = self.step(envelope)
        return replace(services, chat=stand_in(step.outcome.endpoints)), _Playback(step.journal, self.team)

    def sent(self, envelope: Envelope) -> Envelope:
        """The one that stood in its place."""
        return self._sent.get(_place(envelope), Envelope())

    def step(self, envelope: Envelope) -> TracedStep:
        return self._steps.get(_place(envelope), TracedStep())


def _place(envelope: Envelope) -> tuple[str, int, int]:
    return step_key(envelope)[2:]


def stand_in(endpoints: Mapping[str, str]) -> Chat | None:
    """It names the models, which set the prices. The journal gives the replies."""
    stand_ins = {name or None: Endpoint(_NoModel(), model) for name, model in endpoints.items()}
    return Chat(stand_ins) if stand_ins else None
