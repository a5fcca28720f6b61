"""How long a step waits for a language model that does not answer."""

import math
import time
from dataclasses import dataclass, field

from veche_pipeline.teams.contract import Agent

# The rest is for working without the model, and for the steps that follow.
_SHARE_OF_TIME_LEFT = 0.8


@dataclass
class Patience:
    """An agent with a fallback waits within its budget. One without has nothing better to do until the deadline."""

    deadline: float = math.inf  # The task's, on the monotonic clock.
    # By name, with "" for the default: those that this task has already waited for in vain.
    silent_endpoints: set[str] = field(default_factory=set)
    is_waiting: bool = False  # Whether the latest call has had no reply.
    _gives_up_at: float = math.inf

    def begin(self, agent: Agent) -> None:
        """Called when the agent starts a piece of work."""
        now = time.monotonic()
        seconds = min(agent.budget.seconds, _SHARE_OF_TIME_LEFT * (self.deadline - now))
        self._gives_up_at = now + seconds

    @property
    def seconds_left(self) -> float | None:
        return self._gives_up_at - time.monotonic() if self._gives_up_at < math.inf else None
