"""Paces the work that memory needs in the background: upkeep and audits."""

from __future__ import annotations

from collections import Counter
from datetime import timedelta
from typing import TYPE_CHECKING

from veche_pipeline.core import metrics
from veche_pipeline.memory.review.auditor import Auditor
from veche_pipeline.memory.rules.teams_in_force import TeamsInForce
from veche_pipeline.memory.store.log import Log
from veche_pipeline.memory.upkeep import run_upkeep, waiting_for_review

if TYPE_CHECKING:
    from veche_pipeline.teams.team import Team

_AUDIT_EVERY, _AUDITS_AT_ONCE = timedelta(seconds=10), 32
_UPKEEP_EVERY = timedelta(hours=1)


class Maintenance:
    def __init__(self, log: Log, auditor: Auditor, teams: TeamsInForce) -> None:
        self._teams = teams
        self._log = log
        self._auditor = auditor
        self._audit_at = self._upkeep_at = log.clock()

    async def run(self, team: Team, *, audit: bool = True) -> None:
        """For every worker to call every few seconds. It does only what is due."""
        now = self._log.clock()
        await self._teams.refresh()
        if now >= self._upkeep_at:
            self._upkeep_at = now + _UPKEEP_EVERY
            await self.keep_up(team)
        if now >= self._audit_at:
            self._audit_at = now + _AUDIT_EVERY
            metrics.REVIEW_QUEUE.set(await waiting_for_review(self._log.pool))
            if audit:
                await self._auditor.run(team, limit=_AUDITS_AT_ONCE)

    async def keep_up(self, team: Team) -> Counter[str]:
        """Each team's policy applies to the memories that were written for it. `team` stands in for its namesake."""
        await self._teams.refresh()
        teams = {**self._teams.by_name, team.served_as: team}
        return await run_upkeep(self._log, {name: each.config.memory for name, each in teams.items()})
