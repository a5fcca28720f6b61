"""The one loop that runs a task's roles with no ledger and no transport behind them."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

from veche_pipeline.core.roles import ROLES_JOINING_PARTS, ROLES_READING_HISTORY
from veche_pipeline.ledger.tasks import Acceptance, Tasks
from veche_pipeline.memory.reader import MemoryReader
from veche_pipeline.memory.store.history import History
from veche_pipeline.roles import intake
from veche_pipeline.roles.following.case import EarlierTask, case_of, followed_in, team_named_by
from veche_pipeline.roles.performing import perform
from veche_pipeline.roles.secret_checks import check_redaction
from veche_pipeline.roles.validation import validate
from veche_pipeline.sandbox.archive import Archive
from veche_pipeline.sandbox.past import PastMemories
from veche_pipeline.steps import outcomes
from veche_pipeline.steps.step import Journal, Services
from veche_pipeline.teams.team import Team
from veche_schemas.errors import Failure, Invalid
from veche_schemas.v1.envelope_pb2 import Brief, Envelope, Outcome
from veche_schemas.v1.result_pb2 import STATUS_ESCALATED, STATUS_FAILED, Result
from veche_schemas.v1.task_pb2 import Task

Intake = Callable[[Brief], Awaitable[Acceptance]]
# What a step gets from outside.
Setting = Callable[[Envelope], tuple[Services, Journal]]
# Is given the outcome of every step, in order, once the task has ended.
Watch = Callable[[Sequence[Outcome]], None]


class Unrecorded:
    """The journal of a step that nobody will replay."""

    async def once(self, key: str, produce: Callable[[], Awaitable[bytes]]) -> bytes:
        return await produce()

    def read(self, memory_ids: Sequence[str]) -> None:
        """Nothing is stored, so there is nothing for an erasure to find."""


@dataclass(frozen=True)
class Sandbox:
    services: Services
    tasks: Tasks
    reader: MemoryReader
    history: History
    archive: Archive
    # By tenant and id, what `answer` has ended. Later tasks follow these, and not the ledger's of the same id.
    _ended: dict[tuple[str, str], EarlierTask] = field(default_factory=dict)

    def services_as_of(
        self, revision: int, at: datetime, remembered_by: int | None = None
    ) -> tuple[Services, PastMemories]:
        memories = PastMemories(self.reader, self.archive, revision, at, remembered_by)
        return replace(self.services, memories=memories, memory_writer=None), memories

    async def answer(self, task: Task, team: Team, *, revision: int | None = None, at: datetime) -> Result:
        """Runs a new task as if at the time `at`. Models and tools are really called."""
        try:
            validate(task)
            earlier = await self._followed(task) if task.follows else None
            case = case_of(task, earlier, team) if task.follows else None
            begun, secrets = intake.prepare(task, team, sent_at=at, now=at, case=case)
            await check_redaction(begun, secrets, team, self.services.memories)
            result = await self.carry_out(begun, team, revision=revision)
        except Invalid as invalid:
            return outcomes.rejection(task, invalid.error)
        except Failure as failure:
            result = outcomes.take_result(outcomes.failed(failure.error), begun, ()) or Result()
        is_open = result.status == STATUS_ESCALATED
        ended = EarlierTask(begun, result) if is_open else EarlierTask(Brief(), Result(status=result.status))
        self._ended.setdefault((task.tenant, task.id), ended)
        if earlier and result.status != STATUS_FAILED:
            self._ended[task.tenant, task.follows] = earlier._replace(followed_by=task.id)
        return result

    async def team_named_by(self, task: Task) -> str:
        """Raises Invalid."""
        validate(task)
        return team_named_by(task, await self._followed(task) if task.follows else None)

    async def _followed(self, follower: Task) -> EarlierTask | None:
        return self._ended.get((follower.tenant, follower.follows)) or await followed_in(self.tasks, follower)

    async def carry_out(
        self, begun: Brief, team: Team, *, revision: int | None = None, watch: Watch | None = None
    ) -> Result:
        """Runs a task from `intake.prepare` to its result, within its deadline. Raises Invalid as intake does."""
        task, remembered_by = begun.task, None
        if revision is None:
            revision = await self.history.head(task.tenant)
            # A task that really ran must not meet the facts that it left, or it would find its own receipt paid.
            ran = await self.tasks.outcomes(task.tenant, task.id) if team.config.remember else ()
            remembered_by = max((outcome.rules_revision for outcome in ran), default=None)
        at = begun.accepted_at.ToDatetime(UTC)
        services, memories = self.services_as_of(revision, at, remembered_by)
        experience = services.experience
        assert experience, "a sandbox reads the ledger's lessons"
        try:
            async with asyncio.timeout((begun.deadline.ToDatetime(UTC) - at).total_seconds()):
                return await run(
                    begun,
                    team,
                    lambda brief: intake.take_in(brief, team, memories, self.tasks, experience),
                    lambda _: (services, Unrecorded()),
                    watch,
                )
        except TimeoutError:
            return outcomes.take_result(outcomes.overdue(), begun, ()) or Result()


async def run(begun: Brief, team: Team, take_in: Intake, setting: Setting, watch: Watch | None = None) -> Result:
    """Everything up to the result. Writeback, which would store, never runs. Raises Invalid as intake does."""
    brief = Brief()
    brief.CopyFrom(begun)
    try:
        latest = [(await take_in(brief)).opening]
    except Invalid:
        raise
    except Failure as failure:
        brief, latest = begun, [outcomes.failed(failure.error)]
    earlier: list[Outcome] = []
    while not (result := outcomes.take_result(latest[-1], brief, [*earlier, *latest[:-1]])):
        earlier += latest
        due = [envelope for outcome in latest for envelope in outcome.envelopes]
        # All findings of a round lead to the one step of the critic.
        steps = due[-1:] if due[0].receiver in ROLES_JOINING_PARTS else due
        latest = await asyncio.gather(*(_step(envelope, brief, earlier, team, setting) for envelope in steps))
        latest.sort(key=lambda outcome: outcome.HasField("result"))
    if watch:
        watch([*earlier, *latest])
    return result


async def _step(envelope: Envelope, brief: Brief, earlier: Sequence[Outcome], team: Team, setting: Setting) -> Outcome:
    services, journal = setting(envelope)
    history = earlier if envelope.receiver in ROLES_READING_HISTORY else ()
    try:
        return await perform(envelope, brief, history, team=team, services=services, journal=journal)
    except Exception as error:
        crash, _ = outcomes.crash(envelope.receiver, brief.task.tenant, brief.task.id, error)
        return outcomes.failed(crash)
