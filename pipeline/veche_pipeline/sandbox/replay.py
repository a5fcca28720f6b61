"""Runs a past task again: as it was, or under another team."""

from collections.abc import Sequence, Set
from dataclasses import dataclass
from datetime import UTC
from functools import partial
from typing import NamedTuple

from veche_pipeline.core.names import DEFAULT_NAME
from veche_pipeline.core.release import this_release
from veche_pipeline.ledger.tasks import Acceptance
from veche_pipeline.ledger.team_versions import TeamVersions
from veche_pipeline.memory.remembered import REFUSED_FIELD
from veche_pipeline.memory.store.scopes import scopes_open_to
from veche_pipeline.roles import intake
from veche_pipeline.sandbox.differences import Difference, differences
from veche_pipeline.sandbox.past import PastMemories
from veche_pipeline.sandbox.proofs import follow_recorded_proofs
from veche_pipeline.sandbox.recording import Recording
from veche_pipeline.sandbox.reuse import Outside, Reuse
from veche_pipeline.sandbox.sandbox import Sandbox, Setting, run
from veche_pipeline.sandbox.sql import SQL
from veche_pipeline.steps.outcomes import overdue
from veche_pipeline.steps.step import Journal, Services
from veche_pipeline.teams.team import Team
from veche_schemas.errors import Invalid
from veche_schemas.v1.envelope_pb2 import Brief, Envelope
from veche_schemas.v1.error_pb2 import ERROR_CODE_FORBIDDEN
from veche_schemas.v1.result_pb2 import STATUS_CANCELLED, STATUS_ERASED, STATUS_INVALID, Result
from veche_schemas.v1.trace_pb2 import Trace

_ERASED = "Memories in its scope have been erased since, and the rules may have read them."


@dataclass(frozen=True)
class Replay:
    recorded: Result | None
    replayed: Result | None = None
    differences: Sequence[Difference] = ()
    # Why it could not be replayed, or not exactly.
    obstacle: str = ""
    is_blurred: bool = False  # It differs, and an erasure may be why.

    @property
    def identical(self) -> bool:
        return self.replayed is not None and self.replayed == self.recorded


class Rerun(NamedTuple):
    result: Result
    memory_ids: Set[str]  # What it read anew.


@dataclass(frozen=True)
class Replayer:
    sandbox: Sandbox
    teams: TeamVersions

    async def replay(self, trace: Trace) -> Replay:
        """The roles and the rules run again. Selection, advice, model replies and tool results are as recorded."""
        recorded = trace.result if trace.HasField("result") else None
        if obstacle := obstacle_to(trace):
            return Replay(recorded, obstacle=obstacle)
        replayed = await self.as_it_was(trace)
        found = differences(trace.result, replayed)
        is_blurred = bool(found) and await self._lost_memories(trace.brief)
        causes = [_ERASED] * is_blurred
        if found and trace.brief.release != this_release():
            release = f"release {trace.brief.release}" if trace.brief.release else "an earlier release"
            causes.append(f"It was decided by {release} of Veche, and a replay runs the code of this one.")
        return Replay(recorded, replayed, found, " ".join(causes), is_blurred)

    async def is_blurred(self, trace: Trace) -> bool:
        """As in `replay`, and cheap when nothing in the task's scope has been erased."""
        return await self._lost_memories(trace.brief) and (await self.replay(trace)).is_blurred

    async def as_it_was(self, trace: Trace) -> Result:
        brief = trace.brief
        team, (services, memories) = await self.teams.of(brief), await self._surroundings(trace)
        recording = Recording(trace, team)
        setting = _at_recorded_revisions(partial(recording.exactly, services), recording, memories)
        result = await run(_reopened(brief, team), team, partial(self._take_in, team, memories, False), setting)
        result.team = trace.result.team  # A worker of release 0.1.0 may have ended it, and left this out.
        if result != trace.result:
            follow_recorded_proofs(result, trace.result, brief, team, await memories.triples(brief.task, team))
        return result

    async def under(self, candidate: Team, trace: Trace, *, may_call: Outside = Outside.ALL) -> Rerun:
        """Raises Unanswered when it needs a model or a tool that it may not call, or that this process lacks."""
        brief = trace.brief
        team, (services, memories) = await self.teams.of(brief), await self._surroundings(trace)
        reuse = Reuse(recording := Recording(trace, team), candidate, services, may_call)
        setting = _at_recorded_revisions(reuse.setting, recording, memories)

        async def take_in(reopened: Brief) -> Acceptance:
            acceptance = await self._take_in(
                candidate, memories, candidate.config.memory != team.config.memory, reopened
            )
            if {memory.id for memory in reopened.memories} != {memory.id for memory in brief.memories}:
                reuse.give_up()
            return acceptance

        try:
            result = await run(_reopened(brief, candidate), candidate, take_in, setting)
        except Invalid as invalid:
            result = Result(task_id=brief.task.id, tenant=brief.task.tenant, status=STATUS_INVALID, error=invalid.error)
        return Rerun(result, memories.read)

    async def latest(self, tenant: str, most: int, team: str = DEFAULT_NAME) -> list[str]:
        """The ids of the tasks that ended and still have their content, oldest first."""
        return [row["id"] for row in await self.sandbox.archive.pool.fetch(SQL["past_tasks"], tenant, most, team)]

    async def tenants(self, team: str) -> list[str]:
        """Those that have such tasks."""
        return [row["tenant"] for row in await self.sandbox.archive.pool.fetch(SQL["tenants"], team)]

    async def _take_in(self, team: Team, memories: PastMemories, select_anew: bool, brief: Brief) -> Acceptance:
        # A task that failed in intake has no recorded context.
        if not intake.only_asks(brief.task) and (select_anew or not brief.HasField("context")):
            await intake.recall(brief, team, memories)
        return await intake.set_out(brief, team, memories)

    async def _surroundings(self, trace: Trace) -> tuple[Services, PastMemories]:
        brief = trace.brief
        at, history = brief.accepted_at.ToDatetime(UTC), self.sandbox.history
        recorded = brief.HasField("context")
        revision = brief.context.revision if recorded else await history.revision_at(brief.task.tenant, at)
        services, memories = self.sandbox.services_as_of(revision, at)
        memories.advance_rules_to(trace.steps[0].outcome.rules_revision)
        return services, memories

    async def _lost_memories(self, brief: Brief) -> bool:
        since = scopes_open_to(brief.task), brief.context.revision
        return bool(await self.sandbox.archive.pool.fetchval(SQL["deleted_since"], *since))


def _at_recorded_revisions(setting: Setting, recording: Recording, memories: PastMemories) -> Setting:
    def advanced(envelope: Envelope) -> tuple[Services, Journal]:
        memories.advance_rules_to(recording.step(envelope).outcome.rules_revision)
        return setting(envelope)

    return advanced


def obstacle_to(trace: Trace) -> str:
    if not trace.HasField("result"):
        return "It is still running."
    if trace.result.status == STATUS_ERASED:
        return "An erasure removed this task, or a memory that it read."
    if trace.result.status == STATUS_CANCELLED:
        return "It was cancelled, so no role decided it."
    if trace.result.error == overdue().result.error:
        return "Its deadline passed, so no role decided it."
    if (trace.result.error.code, trace.result.error.field) == (ERROR_CODE_FORBIDDEN, REFUSED_FIELD):
        return "The write policy refused what it would have remembered, and a replay writes nothing."
    return ""


def _reopened(brief: Brief, team: Team) -> Brief:
    """What intake read, without what it worked out from that."""
    reopened = Brief()
    reopened.CopyFrom(brief)
    reopened.team_version = team.version
    for field in ("route", "route_reason", "conclusions", "violations", "caveats"):
        reopened.ClearField(field)
    if not team.config.learning:
        reopened.ClearField("advice")
    return reopened
