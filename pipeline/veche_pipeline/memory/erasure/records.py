"""What can be known of an erasure before and after it: a preview, and the receipt that its tombstone keeps."""

from dataclasses import dataclass
from pathlib import Path

from asyncpg import Record

from veche_pipeline.core.clock import Clock
from veche_pipeline.database.pool import Pool, statements
from veche_pipeline.memory.erasure.reach import Reach, reach_of
from veche_pipeline.memory.store.log import Edit
from veche_schemas.v1.erasure_pb2 import ErasurePreview, ErasureRecord
from veche_schemas.v1.memory_command_pb2 import Erase, ErasureReceipt

SQL = statements(Path(__file__).with_suffix(".sql"))
_LAST_REVISION = 2**63 - 1


@dataclass(frozen=True)
class ErasureRecords:
    pool: Pool
    clock: Clock

    async def preview(self, tenant: str, target: Erase) -> tuple[ErasurePreview, Reach]:
        """The counts, and the ids behind them. It takes no lock, so the tenant's work goes on meanwhile."""
        async with self.pool.acquire() as connection, connection.transaction(isolation="repeatable_read"):
            reach = await reach_of(Edit(connection, {}, self.clock()), tenant, target)
            similar = await connection.fetch(SQL["similar_users"], tenant, target.user) if target.user else []
        preview = ErasurePreview(
            memories=len(reach.memory_ids),
            tasks=len(reach.task_ids),
            no_such_user=reach.finds_no_user(target),
            similar_users=[row["user_id"] for row in similar],
        )
        return preview, reach

    async def keep(self, tenant: str, receipt: ErasureReceipt) -> None:
        """Replaces the receipt that was stored with the erasure, once the stores have been checked."""
        await self.pool.execute(SQL["keep"], tenant, receipt.revision, receipt.SerializeToString())

    async def latest(
        self, tenant: str, *, user: str | None = None, before: int | None = None, limit: int | None = None
    ) -> list[ErasureRecord]:
        """Newest first. With `user`, only the erasures that named that user."""
        rows = await self.pool.fetch(SQL["latest"], tenant, user, before or _LAST_REVISION, limit)
        return [erasure_record(tenant, row) for row in rows]

    async def find(self, tenant: str, revision: int) -> ErasureRecord | None:
        found = await self.latest(tenant, before=revision + 1, limit=1)
        return next((record for record in found if record.receipt.revision == revision), None)


def erasure_record(tenant: str, row: Record) -> ErasureRecord:
    if row["receipt"] is None:  # Release 0.1.0 kept none.
        receipt = ErasureReceipt(memories=row["memories"], revision=row["revision"], erased_at=row["erased_at"])
    else:
        receipt = ErasureReceipt.FromString(row["receipt"])
    record = ErasureRecord(tenant=tenant, actor=row["actor"], receipt=receipt)
    if row["whole_tenant"]:
        record.target.whole_tenant = True
    elif row["user_id"]:
        record.target.user = row["user_id"]
    elif row["memory_id"]:
        record.target.memory_id = row["memory_id"]
    return record
