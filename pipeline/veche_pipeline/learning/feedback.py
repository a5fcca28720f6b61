"""A later verdict on a result, and what it changes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from veche_pipeline.core import metrics
from veche_pipeline.core.callers import Caller
from veche_pipeline.core.clock import Clock
from veche_pipeline.core.proofs import proofs_in
from veche_pipeline.database.erasing import between_erasures
from veche_pipeline.database.pool import Pool
from veche_pipeline.learning.sql import SQL
from veche_pipeline.ledger.tasks import StoredTask, Tasks
from veche_pipeline.ledger.team_versions import TeamVersions
from veche_pipeline.memory.commands import Commands
from veche_pipeline.memory.store.history import stored_memories
from veche_pipeline.memory.store.scopes import digest
from veche_pipeline.memory.write.admission import MOST_ITEMS
from veche_schemas.v1.memory_command_pb2 import MemoryCommand, MemoryEvent, MemoryFeedback
from veche_schemas.v1.memory_pb2 import SOURCE_OPERATOR, Source
from veche_schemas.v1.result_pb2 import Result


@dataclass(frozen=True)
class Effect:
    is_new: bool
    # The verdict that stands, which is the first one.
    correct: bool
    # A receipt for each memory that the result rests on, and the tasks that read any which went to review.
    memories: MemoryEvent


@dataclass(frozen=True)
class FeedbackRecorder:
    pool: Pool
    tasks: Tasks
    teams: TeamVersions
    memory_commands: Commands
    clock: Clock

    async def give(
        self, tenant: str, task_id: str, *, correct: bool, source: Source.ValueType = SOURCE_OPERATOR, actor: str = ""
    ) -> Effect | None:
        """Counts once, and a repeat completes what an interruption left undone. None when there is no result to judge.

        That is no error: feedback may well arrive after erasure or retention has removed its task.
        """
        task = await self.tasks.find(tenant, task_id)
        if task is None or task.result is None or not task.brief.HasField("task"):
            return None
        result, now = Result.FromString(task.result), self.clock()
        store = partial(self.pool.fetch, SQL["give_feedback"], tenant, task_id, correct, now, actor)
        (verdict,) = await between_erasures(self.pool, tenant, store)
        if verdict["is_new"]:
            metrics.FEEDBACK.labels("right" if correct else "wrong").inc()
        # A speaker vouches only for their own verdict, and only against memories that do not outrank them.
        cited = grounds(task, result)[:MOST_ITEMS] if correct == verdict["correct"] else ()
        memories = (await stored_memories(self.pool, tenant, cited)).values()
        event, team = MemoryEvent(), await self.teams.of(task.brief)
        # One command for each source, so that each memory counts it once, whoever repeats the verdict.
        for each in filter(Caller(tenant, source).may_claim, sorted({memory.source for memory in memories})):
            ids = sorted(memory.id for memory in memories if memory.source == each)
            command = MemoryCommand(
                # An id can serve again once retention has removed its task.
                id=f"task-{digest(task_id, task.brief.sent_at.ToJsonString(), str(each)).hex()}",
                tenant=tenant,
                actor="feedback",
                feedback=MemoryFeedback(ids=ids, helpful=correct),
            )
            event.MergeFrom(await self.memory_commands.execute(command, team=team, sent_at=now))
        event.affected_tasks[:] = dict.fromkeys(event.affected_tasks)
        return Effect(verdict["is_new"], verdict["correct"], event)


def grounds(task: StoredTask, result: Result) -> Sequence[str]:
    """The memories that the claims quote or the proofs use. One that was merely in the context is not to blame."""
    quoted = {evidence.ref for claim in result.claims for evidence in claim.evidence}
    used = {step.memory_id for _, proof in proofs_in(result) for step in proof if step.memory_id}
    documents = {document.id for document in task.brief.task.documents}
    return sorted((quoted - documents) | used)
