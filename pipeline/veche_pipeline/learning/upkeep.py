"""What learning does in the background."""

import time

from veche_pipeline.core import metrics
from veche_pipeline.learning import dynamics
from veche_pipeline.learning.adaptation import adapt
from veche_pipeline.ledger.team_versions import TeamVersions
from veche_pipeline.memory.store.log import Log

_MEASURE_EVERY_SECONDS = 30
_MEASURED_TASKS = 500


class LearningUpkeep:
    def __init__(self, log: Log, teams: TeamVersions) -> None:
        self._log = log
        self._teams = teams
        self._measure_at = 0.0

    async def run(self) -> None:
        """For every worker to call every few seconds."""
        await adapt(self._log, self._teams)
        if time.monotonic() >= self._measure_at:
            self._measure_at = time.monotonic() + _MEASURE_EVERY_SECONDS
            lessons = await dynamics.latest_lessons(self._log.pool, tenant=None, most=_MEASURED_TASKS)
            metrics.PATH_CONVERGENCE.set(dynamics.path_convergence(lessons))
            metrics.SPECIALISATION.set(dynamics.specialisation(lessons))
