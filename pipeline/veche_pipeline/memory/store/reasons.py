"""The reason for a change, with the places where it names other memories, so that a reader can be denied them."""

from __future__ import annotations

import re
from collections.abc import Container, Iterable
from dataclasses import dataclass

from veche_schemas.v1.memory_pb2 import MEMORY_STATUS_SUPERSEDED, Change, Mention

_QUOTED_ID = re.compile(r"`((?:[^`]|``)*+)`")
_SUPERSEDING = ("Replaced by", "Corrected by", "It conflicts with", "It derives from")


@dataclass(frozen=True, slots=True)
class ChangeReason:
    """Adding a string or another reason to it keeps its mentions in their places."""

    text: str
    mentions: tuple[Mention, ...] = ()

    def __add__(self, more: Why) -> ChangeReason:
        more = as_reason(more)
        moved = (Mention(id=mention.id, offset=len(self.text) + mention.offset) for mention in more.mentions)
        return ChangeReason(self.text + more.text, (*self.mentions, *moved))

    def __radd__(self, before: str) -> ChangeReason:
        return ChangeReason(before) + self


# A plain string names no memory.
Why = ChangeReason | str


def as_reason(why: Why) -> ChangeReason:
    return ChangeReason(why) if isinstance(why, str) else why


def named(*ids: str) -> ChangeReason:
    quoted = [f"`{id_.replace('`', '``')}`" for id_ in ids]
    mentions, offset = [], 0
    for id_, name in zip(ids, quoted, strict=True):
        mentions.append(Mention(id=id_, offset=offset))
        offset += len(name) + len(", ")
    return ChangeReason(", ".join(quoted), tuple(mentions))


def stored_reason(text: str, mentions: Iterable[Mention]) -> ChangeReason:
    """Release 0.1.0 stored no mentions, and marked each id only by its backticks. Nothing else reads those."""
    listed = tuple(Mention(id=mention.id, offset=mention.offset) for mention in mentions)
    if listed or "`" not in text:
        return ChangeReason(text, listed)
    quoted = _QUOTED_ID.finditer(text)
    return ChangeReason(text, tuple(Mention(id=id_[1].replace("``", "`"), offset=id_.start()) for id_ in quoted))


def superseded_by(change: Change) -> str:
    """The field of that name. For a change that release 0.1.0 stored, it is the memory that the reason names."""
    if change.superseded_by or change.status != MEMORY_STATUS_SUPERSEDED or not change.reason.startswith(_SUPERSEDING):
        return change.superseded_by
    return next((mention.id for mention in stored_reason(change.reason, change.mentions).mentions), "")


def up_to_unseen(reason: ChangeReason, seen: Container[str]) -> ChangeReason:
    """Ends at the first id that is not seen, since the words after it would tell of that memory."""
    for count, mention in enumerate(reason.mentions):
        if mention.id not in seen:
            text = f"{reason.text[: mention.offset]}a memory that this key cannot see."
            return ChangeReason(text, reason.mentions[:count])
    return reason
