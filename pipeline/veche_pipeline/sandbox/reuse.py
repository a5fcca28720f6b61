"""Which recorded replies still answer what a candidate team asks."""

from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from veche_pipeline.core.roles import Role
from veche_pipeline.engines.llm.builtin_tools import ask_rules
from veche_pipeline.engines.llm.instructions import instructions_for
from veche_pipeline.models.chat.recorded import RecordedModelCall
from veche_pipeline.sandbox.recording import Recording, stand_in
from veche_pipeline.steps.step import Journal, Services
from veche_pipeline.teams.team import Team
from veche_schemas.v1.envelope_pb2 import Envelope

# Reading these again could cost money or have effects. The rest comes from the team's rules, code and memory.
_FROM_OUTSIDE = ("model", "tool")


@dataclass
class _Reusing:
    """One step's journal. Once it has read something new, its later replies no longer fit."""

    entries: Mapping[str, bytes]
    departed: bool = False

    async def once(self, key: str, produce: Callable[[], Awaitable[bytes]]) -> bytes:
        recorded = None if self.departed else self.entries.get(key)
        if recorded is not None and key not in _calls_of_the_rules(self.entries):
            return recorded
        value = await produce()
        self.departed |= key.split("/")[1] in _FROM_OUTSIDE and value != recorded
        return value

    def read(self, memory_ids: Sequence[str]) -> None:
        """Nothing is stored, so there is nothing for an erasure to find."""


class Reuse:
    """Serves one run of one task."""

    def __init__(self, recording: Recording, candidate: Team, services: Services) -> None:
        self._recording = recording
        before, after, endpoints = recording.team.config, candidate.config, recording.endpoints
        self._unchanged = {
            name
            for name, agent in after.roster.items()
            if before.roster.get(name) == agent and instructions_for(agent, before) == instructions_for(agent, after)
        }
        # A task that ran without a model does so again, or the engine would be the change that shows.
        self._services = replace(services, chat=(services.chat or stand_in(endpoints)) if endpoints else None)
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
        self._begun.append((envelope, journal := _Reusing(entries)))
        return self._services, journal

    def _follows_new_work(self, envelope: Envelope) -> bool:
        """The specialists of a round work apart, and a new plan shows in their questions."""
        unseen = (Role.PLANNER, 0), (envelope.receiver, envelope.round)
        return any(journal.departed for each, journal in self._begun if (each.receiver, each.round) not in unseen)


def _calls_of_the_rules(entries: Mapping[str, bytes]) -> Iterator[str]:
    """The keys of tool results that the candidate's own rules must give."""
    for key, value in entries.items():
        agent, kind, turn = key.split("/")
        if kind == "model" and (reply := RecordedModelCall.decode(value).reply):
            for at, call in enumerate(reply.message.tool_calls):
                if call.name == ask_rules.name:
                    yield f"{agent}/tool/{turn}.{at}"
