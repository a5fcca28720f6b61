"""The check that a worker still holds a step's lease, made just before it calls a model."""

from collections.abc import Awaitable, Callable

# Asked at the last moment before a request is sent, on each try.
Permit = Callable[[], Awaitable[bool]]
