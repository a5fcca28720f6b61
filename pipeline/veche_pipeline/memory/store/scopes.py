"""Scopes, and the other digests by which memories find each other. A digest is never a pattern or a prefix."""

import hashlib
import itertools
import unicodedata
from functools import lru_cache

from google.protobuf.message import Message

from veche_schemas.v1.memory_pb2 import MEMORY_STATUS_DUPLICATE, Memory
from veche_schemas.v1.task_pb2 import Task

NARROWINGS = ("user", "project", "session")


def digest(*parts: str) -> bytes:
    return hashlib.blake2b("".join([f"{len(part)}:{part}" for part in parts]).encode(), digest_size=16).digest()


def fingerprint_of(message: Message) -> bytes:
    return hashlib.blake2b(message.SerializeToString(deterministic=True), digest_size=16).digest()


def scope_of(memory: Memory) -> str:
    return _scope(memory.tenant, memory.user, memory.project, memory.session)


def scope_of_decision(memory: Memory) -> str | None:
    """The scope of the task that left it. None if that is the whole tenant."""
    names = memory.decision.user, memory.decision.project, memory.decision.session
    return _scope(memory.tenant, *names) if any(names) else None


@lru_cache(maxsize=4096)
def _scope(*names: str) -> str:
    return digest(*names).hex()


def scopes_open_to(reader: Task | Memory) -> list[str]:
    """The reader's own scope and every wider one. The whole tenant's comes first."""
    choices = (("", name) if name else ("",) for name in (reader.user, reader.project, reader.session))
    return [_scope(reader.tenant, *names) for names in itertools.product(*choices)]


def covers(wide: Memory, narrow: Memory) -> bool:
    """Whether every task that may read `narrow` may read `wide`. Both are of one tenant."""
    return all(getattr(wide, part) in ("", getattr(narrow, part)) for part in NARROWINGS)


def can_meet(one: Memory, other: Memory) -> bool:
    """Whether some task may read both. Both are of one tenant."""
    return all(len({getattr(one, part), getattr(other, part)} - {""}) < 2 for part in NARROWINGS)


def folded(text: str) -> str:
    """Without case, width, spacing and a closing full stop. Stored digests rest on it, so it must never change."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split()).rstrip(".。! ")


def slot_of(scope: str, key: str) -> bytes:
    """Finds the memories that may share the key. `sameness.key_of` tells whether they do."""
    return digest(scope, folded(key))


def thread_of(memory: Memory) -> int:
    """A duplicate takes no position in its thread, so it stands alone."""
    if memory.HasField("row"):
        return thread_of_row(memory.tenant, memory.row.digest)
    threaded = memory.thread and memory.status != MEMORY_STATUS_DUPLICATE
    name = ("thread", memory.thread) if threaded else ("alone", memory.id)
    return short_digest(scope_of(memory), *name)


def thread_of_row(tenant: str, row_digest: int) -> int:
    """A row's versions are one thread, even if the row moves to another scope."""
    return row_digest ^ _tenant_digest(tenant)


def input_digest(team: str, name: str) -> int:
    return short_digest(team, name)


def short_digest(*parts: str) -> int:
    """It fits a bigint."""
    return int.from_bytes(digest(*parts)[:8]) >> 1


_tenant_digest = lru_cache(maxsize=4096)(short_digest)
