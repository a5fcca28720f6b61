"""The deployment's teams: every version that tasks have run under, and which ones are in force."""

import asyncio
import copy
import re
import time
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from weakref import WeakValueDictionary

import structlog

from veche_pipeline.core.giving_way import holding
from veche_pipeline.core.names import DEFAULT_NAME
from veche_pipeline.database.pool import Pool, statements
from veche_pipeline.teams.checks import require_sound
from veche_pipeline.teams.team import Team
from veche_schemas.errors import CannotStart, Invalid
from veche_schemas.v1.envelope_pb2 import Brief

NOTICE_SECONDS = 1.0  # How long a worker may go on with a version after another was activated.
MOST_TEAMS = 100  # It bounds the `team` label of metrics.
_IDLE_SECONDS = 60.0  # How long a version that is no longer in force stays loaded after its last use.
_KEPT_HISTORY = 1000
_NAME = re.compile(r"[a-z0-9]([a-z0-9_-]{0,38}[a-z0-9])?")

SQL = statements(Path(__file__).with_suffix(".sql"))
log = structlog.get_logger()


@dataclass(frozen=True)
class Activation:
    team: str  # What tasks call it.
    version: str
    name: str  # Of the folder that the version came from.
    cause: str
    actor: str
    activated_at: datetime


def unknown_team(name: str, known: Iterable[str]) -> Invalid:
    return Invalid(f"there is no team called {name[:80]!r}. The teams are: {', '.join(known)}.", field="team")


def check_team_name(name: str) -> None:
    if not _NAME.fullmatch(name):
        rule = "Use up to 40 lower-case letters and digits, with '-' or '_' between them."
        raise CannotStart(f"{name!r} cannot be a team's name. {rule}")


class TeamVersions:
    """Wherever a team's name is taken, an empty one means the default team."""

    def __init__(self, pool: Pool, fallback: Team, *, pinned: bool) -> None:
        """`fallback` is the default team while none is active. If `pinned`, it is that in this process regardless."""
        self._pool = pool
        self._fallback = _announced(fallback)
        self._pinned = {fallback.served_as: fallback} if pinned else {}
        self._in_force: dict[str, str] = {}
        self._checked_at = float("-inf")
        self._loaded: WeakValueDictionary[tuple[str, str], Team] = WeakValueDictionary()
        self._loaded.update({(name, team.version): team for name, team in self._pinned.items()})
        self._used_at: dict[Team, float] = {}  # It keeps them loaded.
        self._stored: set[str] = set()
        self._loading = asyncio.Lock()
        self._checking = asyncio.Lock()

    def pin(self, team: Team) -> None:
        """In this process alone, `team` takes the place of whatever is in force under its name."""
        self._pinned[team.served_as] = self._loaded[team.served_as, team.version] = team

    def unpin(self, name: str) -> None:
        del self._pinned[name]

    async def current(self, name: str = "") -> Team:
        """The version in force. Raises Invalid, with the names that exist, if there is no such team."""
        name = name or DEFAULT_NAME
        await self.require(name)
        return self._pinned.get(name) or await self.get(self._in_force[name], name)

    async def require(self, name: str) -> None:
        """Raises Invalid as `current` does."""
        if name in self._pinned:
            return
        # A team that was activated a moment ago must not be called unknown.
        await self._refresh(since=time.monotonic() - NOTICE_SECONDS * (name in self._in_force))
        if name not in self._in_force:
            raise unknown_team(name, self._in_force | self._pinned)

    async def names(self) -> list[str]:
        """Of the teams in force, the default first."""
        await self._refresh(since=time.monotonic() - NOTICE_SECONDS)
        return [*(self._in_force | self._pinned)]

    async def active(self) -> dict[str, Team]:
        """Every team in force by name, the default first."""
        names, in_force = await self.names(), self._in_force
        return {name: self._pinned.get(name) or await self.get(in_force[name], name) for name in names}

    async def for_new_task(self, name: str = "") -> Team:
        """The current version, stored, so that any process can finish or replay the task."""
        team = await self.current(name)
        if team.version not in self._stored:
            async with holding(self._loading):
                await self.store(team)
        return team

    async def of(self, brief: Brief) -> Team:
        """The version that a task keeps to its end, even if its team has been retired."""
        return await self.get(brief.team_version, brief.team)

    async def get(self, version: str, name: str = "") -> Team:
        key = name or DEFAULT_NAME, version
        if (team := self._loaded.get(key)) is None:
            async with holding(self._loading):
                team = self._loaded[key] = self._loaded.get(key) or await self.as_team(await self._load(version), name)
                self._let_go()
        self._used_at[team] = time.monotonic()
        return team

    async def as_team(self, version: Team, name: str) -> Team:
        """A version that need not be stored, as it would serve under this name."""
        team = version.serving(name)
        if team.served_as == DEFAULT_NAME or not (earlier := await self._pool.fetchval(SQL["of_release"])):
            return team
        default = self._loaded.get((DEFAULT_NAME, earlier)) or await self._load(earlier)
        return replace(team, release_vocabulary=default.ontology.vocabulary)

    async def store(self, team: Team) -> None:
        if team.version not in self._stored:
            await self._pool.execute(SQL["store"], team.version, team.name, [*team.files], [*team.files.values()])
            self._stored.add(team.version)

    async def activate(self, team: Team, *, cause: str = "command", actor: str = "") -> None:
        """Tasks for `team.served_as` get it within NOTICE_SECONDS, in every worker. Running ones keep their version."""
        check_team_name(team.served_as)
        if len({team.served_as, *await self.names()}) > MOST_TEAMS:
            raise CannotStart(f"A deployment has at most {MOST_TEAMS} teams. Retire one first.")
        await self.store(team)
        await self._record(team.served_as, team.version, cause, actor)

    async def deploy(self, team: Team) -> None:
        """Checks and activates a team, unless the last deployment brought it: a restart undoes no activation."""
        if await self._pool.fetchval(SQL["last_deployed"], team.served_as) != team.version:
            require_sound(team)
            await self.activate(team, cause="deployment", actor="deployment")

    async def roll_back(self, name: str = "", *, actor: str = "") -> Activation:
        """Undoes the team's last activation, or its retirement. Repeating it goes further back."""
        if not (history := await self.history(name)):
            await self.require(name or DEFAULT_NAME)
        undoable: list[Activation] = []
        for activation in reversed(history):
            if activation.cause == "rollback":
                del undoable[-1:]
            elif not undoable or _state(undoable[-1]) != _state(activation):
                undoable.append(activation)
        if len(undoable) < 2 or not _state(undoable[-2]):
            raise CannotStart("there is no earlier team version to return to")
        await self.activate(await self.get(undoable[-2].version, name), cause="rollback", actor=actor)
        return undoable[-2]

    async def retire(self, name: str, *, actor: str = "") -> None:
        """New tasks for the team become invalid. Running ones finish, and its versions stay for replay."""
        if name in ("", DEFAULT_NAME):
            raise CannotStart("The default team cannot be retired. Activate another in its place.")
        await self._refresh(since=time.monotonic())
        await self.require(name)
        await self._record(name, self._in_force[name], "retirement", actor)

    async def in_force(self) -> list[Activation]:
        """One for each team, the default first if it was ever activated."""
        return [Activation(**row) for row in await self._pool.fetch(SQL["in_force"])]

    async def history(self, name: str = "", *, most: int = _KEPT_HISTORY) -> list[Activation]:
        """Of one team, newest first."""
        return [Activation(**row) for row in await self._pool.fetch(SQL["history"], name or DEFAULT_NAME, most)]

    async def _record(self, name: str, version: str, cause: str, actor: str) -> None:
        await self._pool.execute(SQL["activate"], name, version, cause, actor or "unknown")
        await self._refresh(since=time.monotonic())

    async def _refresh(self, *, since: float) -> None:
        if self._checked_at > since:
            return
        async with holding(self._checking):
            if self._checked_at > since:
                return
            now = time.monotonic()
            in_force = {each.team: each.version for each in await self.in_force()}
            self._in_force, self._checked_at = {DEFAULT_NAME: self._fallback.version} | in_force, now
            self._let_go()

    def _let_go(self) -> None:
        """Of the versions not in force, each team keeps the last used for a while. Standing facts go with a version."""
        now, kept = time.monotonic(), dict[tuple[str, bool], Team]()
        for team, used_at in sorted(self._used_at.items(), key=lambda pair: pair[1]):
            is_in_force = self._in_force.get(team.served_as) == team.version
            if is_in_force or now - used_at < _IDLE_SECONDS:
                kept[team.served_as, is_in_force] = team
        self._used_at = {team: self._used_at[team] for team in kept.values()}

    async def _load(self, version: str) -> Team:
        if version == self._fallback.version:
            return copy.copy(self._fallback)  # Unlike the fallback, a copy can be let go.
        row = await self._pool.fetchrow(SQL["load"], version)
        if row is None:
            raise CannotStart(f"team version {version} is not stored")
        files = dict(zip(row["paths"], row["contents"], strict=True))
        return _announced(await asyncio.to_thread(Team.from_files, row["name"], files))


def _state(activation: Activation) -> str:
    """The version that it leaves in force, if any."""
    return "" if activation.cause == "retirement" else activation.version


def _announced(team: Team) -> Team:
    if ignored := team.ontology.outside_profile:
        log.warning("axioms outside OWL 2 RL are not applied in full", team=team.name, axioms=[*ignored])
    return team
