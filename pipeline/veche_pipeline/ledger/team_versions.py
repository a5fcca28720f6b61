"""Every version of the team that tasks have run under, and which one is in force."""

import asyncio
import time
from dataclasses import dataclass
from datetime import datetime

import structlog

from veche_pipeline.database.pool import Pool
from veche_pipeline.ledger.sql import SQL
from veche_pipeline.teams.checks import require_sound
from veche_pipeline.teams.team import Team
from veche_schemas.errors import CannotStart

NOTICE_SECONDS = 1.0  # How long a worker may go on with a version after another was activated.
_KEPT_VERSIONS = 8
_KEPT_HISTORY = 1000

log = structlog.get_logger()


@dataclass(frozen=True)
class Activation:
    version: str
    name: str
    cause: str
    activated_at: datetime


class TeamVersions:
    def __init__(self, pool: Pool, fallback: Team, *, pinned: bool) -> None:
        """New tasks get the active version. They get `fallback` if it is `pinned`, or while none is active."""
        self._pool = pool
        self._current = fallback
        self._checked_at = float("inf" if pinned else "-inf")
        self._loaded = {fallback.version: _announced(fallback)}
        self._stored: set[str] = set()
        self._loading = asyncio.Lock()
        self._checking = asyncio.Lock()

    async def current(self) -> Team:
        if time.monotonic() - self._checked_at > NOTICE_SECONDS:
            async with self._checking:
                if time.monotonic() - self._checked_at > NOTICE_SECONDS:
                    if latest := await self.history(most=1):
                        self._current = await self.get(latest[0].version)
                    self._checked_at = time.monotonic()
        return self._current

    async def for_new_task(self) -> Team:
        """The current team, stored, so that any process can finish or replay the task."""
        team = await self.current()
        if team.version not in self._stored:
            async with self._loading:
                await self._store(team)
        return team

    async def get(self, version: str) -> Team:
        if version == self._current.version:
            return self._current
        async with self._loading:
            if version not in self._loaded:
                row = await self._pool.fetchrow(SQL["load_team"], version)
                if row is None:
                    raise CannotStart(f"team version {version} is not stored")
                files = dict(zip(row["paths"], row["contents"], strict=True))
                self._loaded[version] = _announced(await asyncio.to_thread(Team.from_files, row["name"], files))
                if len(self._loaded) > _KEPT_VERSIONS:
                    del self._loaded[next(iter(self._loaded))]
            return self._loaded[version]

    async def activate(self, team: Team, *, cause: str = "command") -> None:
        """New tasks get `team` within NOTICE_SECONDS, in every worker. Running tasks keep their version."""
        await self._store(team)
        await self._pool.execute(SQL["activate_team"], team.version, cause)
        self._checked_at = float("-inf")

    async def deploy(self, team: Team) -> None:
        """Checks and activates a team, unless the last deployment brought it: a restart undoes no activation."""
        if await self._pool.fetchval(SQL["last_deployed"]) != team.version:
            require_sound(team)
            await self.activate(team, cause="deployment")

    async def roll_back(self) -> Activation:
        """Returns to the version that was in force before this one. Repeating it goes further back."""
        in_force: list[Activation] = []
        for activation in reversed(await self.history()):
            if activation.cause == "rollback":
                del in_force[-1:]
            elif not in_force or in_force[-1].version != activation.version:
                in_force.append(activation)
        if len(in_force) < 2:
            raise CannotStart("there is no earlier team version to return to")
        await self.activate(await self.get(in_force[-2].version), cause="rollback")
        return in_force[-2]

    async def history(self, *, most: int = _KEPT_HISTORY) -> list[Activation]:
        """Newest first, so the first is in force."""
        return [Activation(**row) for row in await self._pool.fetch(SQL["activations"], most)]

    async def _store(self, team: Team) -> None:
        if team.version not in self._stored:
            await self._pool.execute(SQL["store_team"], team.version, team.name, [*team.files], [*team.files.values()])
            self._stored.add(team.version)


def _announced(team: Team) -> Team:
    if ignored := team.ontology.outside_profile:
        log.warning("axioms outside OWL 2 RL are not applied in full", team=team.name, axioms=[*ignored])
    return team
