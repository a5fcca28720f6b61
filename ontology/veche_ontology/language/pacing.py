"""Lets whoever runs long reasoning do other work in between."""

from collections.abc import Callable
from contextvars import ContextVar

# Called about once a millisecond. Until it returns, the Knowledge that is at work must be left alone.
between_steps: ContextVar[Callable[[], None] | None] = ContextVar("between_steps", default=None)


def give_way() -> None:
    if pause := between_steps.get():
        pause()
