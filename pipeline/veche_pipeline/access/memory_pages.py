"""Lists of memories, without the summaries of tasks."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from asyncpg import Record

from veche_pipeline.access.screening import screen
from veche_pipeline.access.search.index import SearchIndex
from veche_pipeline.access.search.matches import Place, matches
from veche_pipeline.access.search.sql import SQL as SEARCH_SQL
from veche_pipeline.access.search.terms import Terms
from veche_pipeline.access.sql import SQL
from veche_pipeline.core.callers import Caller
from veche_pipeline.core.names import check_name
from veche_pipeline.database.pool import Pool
from veche_pipeline.memory.store.scopes import NARROWINGS, folded
from veche_schemas.v1.api_pb2 import RIGHT_READ, RIGHT_REVIEW, MemoryPage
from veche_schemas.v1.memory_pb2 import Memory, MemoryStatus

StatusName = Literal["active", "pending", "duplicate", "superseded", "retracted", "archived", "any"]

_FEWEST_FETCHED = 64
_LAST_REVISION = 2**63 - 1


@dataclass(frozen=True)
class MemoryFilter:
    """A memory must meet all that is given."""

    words: str = ""
    key: str = ""
    id: str = ""
    document: str = ""
    # Empty gives the memories that name none, and None gives all.
    user: str | None = None
    project: str | None = None
    session: str | None = None
    status: StatusName = "active"

    @property
    def status_number(self) -> int:
        return 0 if self.status == "any" else MemoryStatus.Value(f"MEMORY_STATUS_{self.status.upper()}")


async def recent(
    index: SearchIndex, caller: Caller, wanted: MemoryFilter, *, after: int | None, limit: int
) -> MemoryPage:
    """Last changed first. A caller with a user gets only that user's own."""
    caller.require(RIGHT_READ)
    for name in NARROWINGS:
        check_name(getattr(wanted, name) or "", name)
    wanted = replace(wanted, user=caller.speak_for(wanted.user or "") or wanted.user)
    pool, terms = index.pool, _terms(caller, wanted)

    async def matched(before: int, most: int) -> list[Record]:
        found = await matches(pool, terms, clearance=caller.clearance, before=Place(before), most=most)
        revisions, ids = [place.position for place in found], [place.id for place in found]
        return await pool.fetch(SEARCH_SQL["memories_matched"], caller.tenant, revisions, ids)

    is_level = await index.catch_up(caller.tenant, "memory")
    needs_index = wanted != MemoryFilter(user=wanted.user, status=wanted.status)
    stored = partial(pool.fetch, SQL["memory_page"], caller.tenant, wanted.user, wanted.status_number)
    page = await _page(pool, caller, matched if is_level or needs_index else stored, after or _LAST_REVISION, limit)
    page.indexing = needs_index and not is_level
    return page


async def to_review(pool: Pool, caller: Caller, *, after: int | None, limit: int) -> MemoryPage:
    """Pending and flagged memories, longest waiting first."""
    caller.require(RIGHT_REVIEW)
    fetch = partial(pool.fetch, SQL["review_page"], caller.tenant, caller.user or None)
    return await _page(pool, caller, fetch, after or 0, limit)


def _terms(caller: Caller, wanted: MemoryFilter) -> Terms:
    terms = Terms(caller.tenant, "memory")
    terms.require_words(wanted.words)
    for name in NARROWINGS:
        if (value := getattr(wanted, name)) is not None:
            terms.add(name, value)
    for name, value in (("key", folded(wanted.key)), ("document", wanted.document)):
        if value:
            terms.add(name, value)
    if wanted.id:
        terms.add("id", wanted.id, caller.own_id(wanted.id))
    if wanted.status_number:
        terms.add("status", str(wanted.status_number))
    return terms


async def _page(
    pool: Pool, caller: Caller, fetch: Callable[[int, int], Awaitable[list[Record]]], after: int, limit: int
) -> MemoryPage:
    """Reads past what the caller may not see, so that a short page gives nothing away."""
    seen: list[Memory] = []
    batch = max(limit + 1, _FEWEST_FETCHED)
    while True:
        rows = await fetch(after, batch)
        seen += filter(caller.sees, (Memory.FromString(row["body"]) for row in rows if row["body"]))
        if len(seen) > limit or len(rows) < batch:
            break
        after = rows[-1]["revision"]
    page = MemoryPage(memories=seen[:limit], next=str(seen[limit - 1].standing.revision) if len(seen) > limit else "")
    await screen(pool, caller, memories=page.memories)
    return page
