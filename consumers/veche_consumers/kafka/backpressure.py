"""Keeps a backlog on the tasks topic, where no deadline runs, instead of letting it pile up behind a slow role."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

import structlog

from veche_pipeline.core.outages import is_outage

log = structlog.get_logger()


@dataclass
class Backpressure:
    """Whether intake may take more. The limit is soft: a worker may pass it by what it takes between two counts."""

    count_open: Callable[[], Awaitable[int]]
    limit: int
    _allowance: int = 0

    async def __call__(self, taken: int) -> bool:
        self._allowance -= taken
        if self._allowance <= 0:
            try:
                self._allowance = self.limit - await self.count_open()
            except Exception as error:
                if not is_outage(error):
                    raise
                log.warning("intake waits, since the open tasks cannot be counted", error=type(error).__name__)
        return self._allowance > 0
