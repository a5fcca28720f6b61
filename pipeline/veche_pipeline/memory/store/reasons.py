"""How a reason names other memories: in backticks, which it uses for nothing else. So a reader can be denied them."""

import re
from collections.abc import Container

_NAMED = re.compile(r"`((?:[^`]|``)*+)`")


def named(*ids: str) -> str:
    return ", ".join(f"`{id_.replace('`', '``')}`" for id_ in ids)


def ids_in(reason: str) -> list[str]:
    return [*map(_id, _NAMED.finditer(reason))]


def up_to_unseen(reason: str, seen: Container[str]) -> str:
    """Ends at the first id that is not seen, since the words after it would tell of that memory."""
    unseen = next((found for found in _NAMED.finditer(reason) if _id(found) not in seen), None)
    return f"{reason[: unseen.start()]}a memory that this key cannot see." if unseen else reason


def _id(found: re.Match[str]) -> str:
    return found[1].replace("``", "`")
