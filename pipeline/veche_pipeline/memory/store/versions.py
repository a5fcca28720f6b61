"""The memories that stood in one memory's place, before it and after it."""

from veche_pipeline.database.pool import Pool
from veche_pipeline.memory.store.history import rows_superseded_by, stored_memories
from veche_pipeline.memory.store.reasons import superseded_by
from veche_schemas.v1.memory_pb2 import MEMORY_STATUS_DUPLICATE, Memory

MOST_VERSIONS = 50


async def versions_of(pool: Pool, memory: Memory) -> list[Memory]:
    """Oldest first, and without the memory itself. Of a longer line of versions, the nearest on each side."""
    found = {memory.id: memory}
    earlier = await _walk(pool, memory, found, backwards=True)
    return [*reversed(earlier), *await _walk(pool, memory, found, backwards=False)]


async def _walk(pool: Pool, start: Memory, found: dict[str, Memory], *, backwards: bool) -> list[Memory]:
    line: list[Memory] = []
    fresh = [start]
    while fresh and len(line) < MOST_VERSIONS:
        reached = await (_replaced_by(pool, fresh) if backwards else _replacing(pool, fresh))
        fresh = [found.setdefault(each.id, each) for each in reached if each.id not in found]
        line += fresh
    return line[:MOST_VERSIONS]


async def _replaced_by(pool: Pool, memories: list[Memory]) -> list[Memory]:
    """Newest first."""
    tenant = memories[0].tenant
    rows = await rows_superseded_by(pool, tenant, [memory.id for memory in memories])
    corrected = [each.standing.version_of for each in memories if each.status != MEMORY_STATUS_DUPLICATE]
    losers = [loser for row in reversed(rows) if _successor(loser := Memory.FromString(row["body"]))]
    return [*(await stored_memories(pool, tenant, corrected)).values(), *losers]


async def _replacing(pool: Pool, memories: list[Memory]) -> list[Memory]:
    return [*(await stored_memories(pool, memories[0].tenant, [*map(_successor, memories)])).values()]


def _successor(memory: Memory) -> str:
    """Empty for a memory that fell with the one that it derives from, which is no version of it."""
    successor = superseded_by(memory.standing)
    return "" if successor in memory.derived_from else successor
