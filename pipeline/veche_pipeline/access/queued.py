"""Tasks between Kafka and intake. Without this record, a task that was just accepted would be unknown."""

from dataclasses import dataclass
from datetime import timedelta

from veche_pipeline.access.refusals import IdTaken
from veche_pipeline.access.sql import SQL
from veche_pipeline.core.clock import Clock
from veche_pipeline.database.pool import Pool
from veche_schemas.topics import digest
from veche_schemas.v1.error_pb2 import Error
from veche_schemas.v1.task_pb2 import Task


@dataclass(frozen=True)
class QueuedTasks:
    pool: Pool
    clock: Clock

    async def add(self, task: Task) -> None:
        if not await self.pool.fetchval(SQL["enqueue"], task.tenant, task.id, digest(task), self.clock()):
            raise IdTaken

    async def remove(self, task: Task) -> None:
        await self.pool.execute(SQL["dequeue"], task.tenant, task.id, digest(task))

    async def reject(self, task: Task, error: Error) -> None:
        await self.pool.execute(SQL["note_rejection"], task.tenant, task.id, digest(task), error.code)

    async def prune(self, kafka_retention: timedelta) -> None:
        """Forgets what intake has started since, and what is older than any message."""
        await self.pool.execute(SQL["prune_queue"], self.clock() - kafka_retention)
