"""Paths into an event. A dotted path is followed by hand, and any other is JMESPath."""

import re
from collections.abc import Callable
from functools import lru_cache

from veche_pipeline.formats.unreadable import kind_of
from veche_schemas.errors import Invalid

Finder = Callable[[object], object]
"""Gives None for what is missing or null. It raises Invalid where the event has another shape than the path expects."""

_DOTTED = re.compile(r"[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)*", re.ASCII).fullmatch


def dotted_keys(path: str) -> tuple[str, ...]:
    """Empty for a path that needs JMESPath."""
    return tuple(path.split(".")) if _DOTTED(path) else ()


@lru_cache(maxsize=4096)
def compile_path(path: str) -> Finder:
    """Raises ValueError."""
    if not (keys := dotted_keys(path)):
        from veche_pipeline.teams.inputs.expressions import compile_expression  # Most teams never need JMESPath.

        return compile_expression(path)

    def find(value: object) -> object:
        for key in keys:
            if not isinstance(value, dict):
                if value is None:
                    return None
                # Calling it missing would let an optional field pass in silence once its producer changed its shape.
                raise Invalid(f"expected an object with `{key}`, but found {kind_of(value)}")
            value = value.get(key)
        return value

    return find
