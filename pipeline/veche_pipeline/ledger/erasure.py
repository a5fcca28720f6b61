"""The ledger's share of an erasure."""

from collections.abc import Sequence

from veche_pipeline.database.pool import Connection
from veche_pipeline.ledger.sql import SQL


async def erase_tasks(
    connection: Connection, tenant: str, *, whole_tenant: bool, user: str | None, memory_ids: Sequence[str]
) -> list[str]:
    """Erases the user's tasks and those that read the memories, and returns their ids.

    Call it in the transaction that stores the tombstone. From here to its end no step of the tenant can commit, and
    every later commit sees the tombstone.
    """
    await connection.execute(SQL["lock_for_erasure"], tenant)
    rows = await connection.fetch(SQL["erase_tasks"], tenant, whole_tenant, user or None, memory_ids)
    return [row["id"] for row in rows]


async def tasks_that_used(connection: Connection, tenant: str, memory_ids: Sequence[str]) -> list[str]:
    """Oldest first."""
    return [row["id"] for row in await connection.fetch(SQL["tasks_that_used"], tenant, memory_ids)]
