"""Which recorded replies still answer what a candidate team asks."""

from collections.abc import Awaitable, Callable, Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Flag, auto

from veche_pipeline.core.roles import Role
from veche_pipeline.engines.llm.builtin_tools import ask_rules
from veche_pipeline.engines.llm.instructions import instructions_for
from veche_pipeline.models.chat.recorded import RecordedModelCall
from veche_pipeline.sandbox.recording import Recording, Unanswered, stand_in
from veche_pipeline.steps.step import Journal, Services
from veche_pipeline.teams.team import Team
from veche_pipeline.teams.tool_catalog import BUILT_IN_NAMES
from veche_schemas.v1.envelope_pb2 import Envelope

# Reading these again could cost money or have effects. The rest comes from the team's rules, code and memory.
_FROM_OUTSIDE = ("model", "tool")


class Outside(Flag):
    """What a run may call when the record has no reply."""

    NOTHING = 0
    MODELS = auto()
    TOOLS = auto()
    ALL = MODELS | TOOLS


@dataclass
class _Reusing:
    """One step's journal. Once it has read something new, its later replies no longer fit."""

    entries: Mapping[str, bytes]
    may_call: Outside
    departed: bool = False
    # The keys of calls of the built-in tools, which only read.
    built_in: set[str] = field(default_factory=set)

    async def once(self, key: str, produce: Callable[[], Awaitable[bytes]]) -> bytes:
        recorded = None if self.departed else self.entries.get(key)
        kind = key.split("/")[1]
        if recorded is not None and key not in _calls_of({ask_rules.name}, self.entries):
            value = recorded
        elif kind == "tool" and key not in self.built_in and Outside.TOOLS not in self.may_call:
            raise Unanswered
        else:
            value = await produce()
            self.departed |= kind in _FROM_OUTSIDE and value != recorded
        if kind == "model":
            self.built_in.update(_calls_of(BUILT_IN_NAMES, {key: value}))
        return value

    def read(self, memory_ids: Sequence[str]) -> None:
        """Nothing is stored, so there is nothing for an erasure to find."""


class Reuse:
    """Serves one run of one task."""

    def __init__(self, recording: Recording, candidate: Team, services: Services, may_call: Outside) -> None:
        self._may_call = may_call
        self._recording = recording
        before, after, endpoints = recording.team.config, candidate.config, recording.endpoints
        self._unchanged = {
            name
            for name, agent in after.roster.items()
            if before.roster.get(name) == agent and instructions_for(agent, before) == instructions_for(agent, after)
        }
        # A task that ran without a model does so again, or the engine would be the change that shows.
        chat = services.chat if Outside.MODELS in may_call else None
        self._services = replace(services, chat=(chat or stand_in(endpoints)) if endpoints else None)
        self._begun: list[tuple[Envelope, _Reusing]] = []

    def give_up(self) -> None:
        """For a task whose context has changed, which every agent was shown."""
        self._unchanged.clear()

    def setting(self, envelope: Envelope) -> tuple[Services, Journal]:
        """A reply is reused where the same agent, under the same contract, has the same question and findings."""
        question = self._recording.sent(envelope).assignment.question
        fits = question == envelope.assignment.question and not self._follows_new_work(envelope)
        entries = {
            key: value
            for key, value in self._recording.step(envelope).journal.items()
            for agent, kind, *_ in [key.split("/")]
            if fits and agent in self._unchanged and kind in _FROM_OUTSIDE
        }
        self._begun.append((envelope, journal := _Reusing(entries, self._may_call)))
        return self._services, journal

    def _follows_new_work(self, envelope: Envelope) -> bool:
        """The specialists of a round work apart, and a new plan shows in their questions."""
        unseen = (Role.PLANNER, 0), (envelope.receiver, envelope.round)
        return any(journal.departed for each, journal in self._begun if (each.receiver, each.round) not in unseen)


def _calls_of(tools: Container[str], entries: Mapping[str, bytes]) -> Iterator[str]:
    """The keys under which the results of these tools are recorded."""
    for key, value in entries.items():
        agent, kind, turn = key.split("/")
        if kind == "model" and (reply := RecordedModelCall.decode(value).reply):
            for at, call in enumerate(reply.message.tool_calls):
                if call.name in tools:
                    yield f"{agent}/tool/{turn}.{at}"
