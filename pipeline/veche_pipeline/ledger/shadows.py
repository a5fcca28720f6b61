"""The versions that decide beside a team's own, and how each task came out under them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from veche_pipeline.core.names import DEFAULT_NAME
from veche_pipeline.database.pool import Pool, statements
from veche_pipeline.teams.team import Team
from veche_schemas.errors import CannotStart
from veche_schemas.v1.result_pb2 import Result
from veche_schemas.v1.team_pb2 import Shadow, ShadowDifference

SQL = statements(Path(__file__).with_suffix(".sql"))
_LAST_NUMBER = 2**63 - 1
_PRUNED_AT_ONCE = 5000


@dataclass(frozen=True)
class WaitingTask:
    tenant: str
    task_id: str
    attempt: int
    shadow: int
    team: str
    version: str
    model_calls: bool


@dataclass(frozen=True)
class Comparison:
    outcome: Literal["same", "different", "skipped"]
    reason: str = ""
    # The rest is kept only for a difference.
    aspects: Sequence[str] = ()
    result: Result | None = None
    memory_ids: Collection[str] = ()
    revision: int = 0


@dataclass(frozen=True)
class Shadows:
    """Wherever a team's name is taken, an empty one means the default team."""

    pool: Pool

    async def start(self, team: Team, *, actor: str, model_calls: bool = False) -> None:
        """It takes the place of the team's earlier shadow. The version must have been stored."""
        await self.pool.execute(SQL["start"], team.served_as, team.version, actor, model_calls)
        await self.prune()

    async def discard(self, name: str) -> str:
        """Ends the team's shadow with its comparisons, and returns its version. Raises CannotStart without one."""
        return await self._end("discard", name or DEFAULT_NAME)

    async def promote(self, name: str, *, actor: str) -> str:
        """As `discard`, and in the same transaction the version comes into force."""
        return await self._end("promote", name or DEFAULT_NAME, actor)

    async def summaries(self, *, tenant: str | None = None, user: str | None = None) -> dict[str, Shadow]:
        """By team. The counts are of the tenant's and the user's tasks, where those are given."""
        found: dict[str, Shadow] = {}
        for row in await self.pool.fetch(SQL["summaries"], tenant, user):
            about = {name: row[name] for name in ("version", "folder", "actor", "started_at", "model_calls")}
            shadow = found.setdefault(row["team"], Shadow(**about))
            if outcome := row["outcome"]:
                setattr(shadow, outcome, getattr(shadow, outcome) + row["tasks"])
            if row["reason"]:
                shadow.skipped_since[row["reason"]] = row["tasks"]
        return found

    async def differences(
        self, name: str, *, tenant: str | None, user: str | None = None, before: int | None = None, most: int
    ) -> list[ShadowDifference]:
        """The latest tasks first. `before` is the `number` of the last one of the page before."""
        arguments = name or DEFAULT_NAME, tenant, user, before or _LAST_NUMBER, most
        return [
            ShadowDifference(
                **{field: row[field] for field in ("number", "tenant", "task_id", "compared_at", "changes")},
                live=Result.FromString(row["live"]),
                shadow=Result.FromString(row["shadow"]),
            )
            for row in await self.pool.fetch(SQL["differences"], *arguments)
        ]

    async def take(self, *, most: int, lease_seconds: float) -> list[WaitingTask]:
        """Tasks that have their result and no comparison, oldest first. They come back unless they are recorded."""
        return [WaitingTask(**row) for row in await self.pool.fetch(SQL["take"], most, lease_seconds)]

    async def record(self, task: WaitingTask, comparison: Comparison) -> bool:
        """False if it was compared already, its shadow has ended, or an erasure has reached it."""
        result = comparison.result and comparison.result.SerializeToString()
        found = comparison.outcome, comparison.reason, comparison.aspects, result, [*comparison.memory_ids]
        arguments = task.tenant, task.task_id, task.shadow, *found, comparison.revision
        return bool(await self.pool.fetchval(SQL["record"], *arguments))

    async def _end(self, how: str, name: str, *arguments: str) -> str:
        if (version := await self.pool.fetchval(SQL[how], name, *arguments)) is None:
            raise CannotStart(f"The team {name} has no shadow.")
        await self.prune()
        return str(version)

    async def prune(self) -> None:
        """Deletes the comparisons of ended shadows, in short transactions, since an erasure may wait for them."""
        while await self.pool.fetchval(SQL["prune"], _PRUNED_AT_ONCE) == _PRUNED_AT_ONCE:
            pass
