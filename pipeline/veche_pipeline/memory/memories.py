"""What a task may ask of memory. The live reader and the sandbox's view of the past both offer it."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Protocol

from veche_pipeline.memory.rules.deciding import Decision
from veche_pipeline.memory.selection.context import Selection
from veche_schemas.v1.memory_pb2 import Memory
from veche_schemas.v1.rules_pb2 import Fact
from veche_schemas.v1.task_pb2 import Task

if TYPE_CHECKING:
    from veche_pipeline.teams.team import Team

__all__ = ["Decision", "Memories", "Selection"]


class Memories(Protocol):
    async def select(
        self,
        task: Task,
        *,
        team: Team,
        limit: int | None = None,
        clearance: int | None = None,
        kinds: Collection[int] | None = None,
        revision: int | None = None,
        at: datetime | None = None,
        sent_at: datetime | None = None,
    ) -> Selection:
        """The working memory for the task's question. Raises Failure if the constraints in scope do not fit.

        `clearance` and `kinds` narrow what the team may read. `revision` and `at` read the past.
        A "yesterday" in the question counts from `sent_at`, which by default is the time of the read.
        """

    async def decide(
        self,
        task: Task,
        *,
        team: Team,
        facts: Sequence[Fact] = (),
        extracted: Sequence[Fact] = (),
        asks: Sequence[str] | None = None,
        probes: Sequence[str] = (),
        remember: Sequence[str] = (),
        about: str = "",
        clearance: int | None = None,
        revision: int | None = None,
        at: datetime | None = None,
    ) -> Decision:
        """Runs the rules over the task's facts, `facts` and every triple in its scope. Raises Failure as they do."""

    async def precedents(self, task: Task, *, team: Team, limit: int = 3) -> list[Memory]:
        """The latest episodes of like tasks, for planning. They are never evidence."""
