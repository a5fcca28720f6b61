"""The entries that have some terms, the latest first."""

from typing import NamedTuple

from veche_pipeline.access.search.sql import SQL
from veche_pipeline.access.search.terms import Terms
from veche_pipeline.database.pool import Pool

_READ_IN_ORDER = 5000


class Place(NamedTuple):
    position: int
    id: str = ""


async def matches(
    pool: Pool, terms: Terms, *, clearance: int, before: Place, earliest: int = 0, most: int
) -> list[Place]:
    """It tries both plans itself, since the planner cannot tell how many entries have all of several terms."""
    asked = terms.tenant, terms.kind, earliest, *before, terms.as_query(), clearance, most
    rows = await pool.fetch(SQL["nearest_matches"], *asked, _READ_IN_ORDER)
    if len(rows) < most and await pool.fetchval(SQL["has_further"], *asked[:5], _READ_IN_ORDER):
        rows = await pool.fetch(SQL["all_matches"], *asked)
    return [Place(*row) for row in rows]
