"""The ledger's share of an erasure."""

from collections.abc import Collection, Sequence
from pathlib import Path

from veche_pipeline.database.pool import Connection, Pool, statements

SQL = statements(Path(__file__).with_suffix(".sql"))


async def hold_tasks(connection: Connection, tenant: str) -> None:
    """Call it in the transaction that stores the tombstone, before looking for the tasks to erase.

    From here to its end no step of the tenant can commit, and every later commit sees the tombstone.
    """
    await connection.execute(SQL["lock_for_erasure"], tenant)


async def is_any_erasing(pool: Pool) -> bool:
    """Of any tenant, in any process."""
    return bool(await pool.fetchval(SQL["is_any_erasing"]))


async def erase_tasks(connection: Connection, tenant: str, ids: Collection[str]) -> None:
    await connection.execute(SQL["erase_tasks"], tenant, sorted(ids))


async def tasks_that_used(connection: Connection, tenant: str, memory_ids: Sequence[str]) -> list[str]:
    """Oldest first."""
    return [row["id"] for row in await connection.fetch(SQL["tasks_that_used"], tenant, memory_ids)]
