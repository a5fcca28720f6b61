"""One database serves one topic prefix."""

from veche_pipeline.database.pool import Pool
from veche_pipeline.ledger.sql import SQL
from veche_schemas.errors import CannotStart


async def claim_database(pool: Pool, prefix: str) -> None:
    """The first prefix to ask gets it. Raises CannotStart for any other."""
    if (owner := await pool.fetchval(SQL["claim_database"], prefix)) != prefix:
        raise CannotStart(
            f"VECHE_PREFIX is {prefix}, and this database serves the prefix {owner}. Give each deployment its own "
            "database. To move this one to a new prefix, stop its workers and empty its table `deployment`."
        )
