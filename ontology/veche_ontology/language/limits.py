"""Limits on reasoning. They count work rather than time, so a task meets them on every machine or on none."""

from collections.abc import Sized
from typing import NamedTuple

from veche_ontology.language.pacing import give_way
from veche_schemas.errors import Failure
from veche_schemas.v1.error_pb2 import ERROR_CODE_LIMIT

MAX_ATOMS = 64
MAX_TEXT = 1_000_000
MAX_NESTING = 50

_STEPS_BETWEEN_PAUSES = 2000


class Limits(NamedTuple):
    steps: int = 5_000_000
    """A step is about the work of trying one fact against one atom of a compiled rule."""
    facts: int = 200_000
    """Given and derived together."""
    answers: int = 10_000
    """For each ask."""


TASK_LIMITS = Limits()
FILE_LIMITS = Limits(steps=50_000_000, facts=1_000_000, answers=100_000)


class LimitReached(Failure):
    def __init__(self, message: str) -> None:
        super().__init__(ERROR_CODE_LIMIT, message)


class Meter:
    """Counts down one piece of work."""

    __slots__ = ("_added", "_pause_at", "_steps_left", "answers", "facts", "steps")

    def __init__(self, added: Sized) -> None:
        self._added = added
        self.start(TASK_LIMITS)

    def start(self, limits: Limits, room: int = 0) -> None:
        """`room` is the number of facts with which this work rightly grows."""
        self._steps_left = self.steps = limits.steps + 500 * room
        self._pause_at = max(0, self.steps - _STEPS_BETWEEN_PAUSES)
        self.facts = limits.facts + 20 * room
        self.answers = limits.answers + room

    def spend(self, steps: int) -> None:
        self._steps_left -= steps
        if self._steps_left < self._pause_at:
            if self._steps_left < 0:
                raise LimitReached(f"reasoning passed the limit of {self.steps:,} steps")
            self._pause_at = max(0, self._steps_left - _STEPS_BETWEEN_PAUSES)
            give_way()
        if len(self._added) > self.facts:
            raise LimitReached(f"reasoning passed the limit of {self.facts:,} new facts")
