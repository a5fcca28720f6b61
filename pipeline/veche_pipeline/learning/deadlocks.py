"""How people decided earlier conflicts that nothing else could settle. They are read from the ledger, not copied."""

from collections.abc import Sequence
from dataclasses import dataclass

from veche_pipeline.database.pool import Pool
from veche_pipeline.learning.sql import SQL
from veche_pipeline.text import terms
from veche_schemas.v1.result_pb2 import RESOLUTION_OPEN, Conflict, Result
from veche_schemas.v1.task_pb2 import Task

_SEARCHED = 100
_OFFERED = 3
_ALIKE = 0.5
_LONGEST_DECISION = 500


@dataclass(frozen=True)
class Deadlocks:
    pool: Pool

    async def resolutions(self, task: Task, conflict: Conflict, team: str) -> tuple[list[str], set[str]]:
        """Those of like conflicts in its team, scope and type, nearest first, and the memories that they read."""
        scope = task.tenant, task.type, task.user, task.project, task.session
        rows = await self.pool.fetch(SQL["decided_deadlocks"], *scope, _SEARCHED, team)
        scored = [(_likeness(conflict, Result.FromString(row["deadlock"]).conflicts), row) for row in rows]
        nearest = [row for likeness, row in sorted(scored, key=lambda each: -each[0]) if likeness >= _ALIKE][:_OFFERED]
        decisions = [(row["id"], Result.FromString(row["decision"]).answer[:_LONGEST_DECISION]) for row in nearest]
        return (
            [f"A like conflict in task {task_id} was decided thus: {answer}" for task_id, answer in decisions],
            {memory_id for row in nearest for memory_id in row["read"]},
        )


def _likeness(conflict: Conflict, earlier: Sequence[Conflict]) -> float:
    own = _terms(conflict)
    others = (_terms(other) for other in earlier if other.resolution == RESOLUTION_OPEN)
    return max((len(own & other) / (len(own | other) or 1) for other in others), default=0)


def _terms(conflict: Conflict) -> set[str]:
    return {term for claim in conflict.claims for term in terms(claim.text)}
