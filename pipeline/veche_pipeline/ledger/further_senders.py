"""Those who sent a task again while it waited, each with a return address of their own."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from typing import NamedTuple

from asyncpg import Record

from veche_pipeline.database.erasing import between_erasures
from veche_pipeline.database.pool import Pool, statements
from veche_pipeline.ledger.tasks import StoredTask
from veche_schemas.v1.return_address_pb2 import ReturnAddress

SQL = statements(Path(__file__).with_suffix(".sql"))
_LEASE = timedelta(seconds=30)


class FurtherSender(NamedTuple):
    number: int
    tenant: str
    task_id: str
    reply_topic: str
    # Both are None once the task is erased.
    digest: bytes | None
    address: ReturnAddress | None


@dataclass(frozen=True)
class FurtherSenders:
    pool: Pool

    async def add(self, task: StoredTask, address: ReturnAddress, reply_topic: str) -> bool:
        """Durable on return, and safe to repeat. False, and nothing is stored, if the task no longer waits."""
        sender = address.topic or reply_topic, address.SerializeToString(deterministic=True)
        store = partial(self.pool.fetchval, SQL["add"], task.tenant, task.id, task.digest, *sender)
        return bool(await between_erasures(self.pool, task.tenant, store))

    async def of(self, tenant: str, task_id: str, digest: bytes) -> list[FurtherSender]:
        return [*map(_sender, await self.pool.fetch(SQL["of_task"], tenant, task_id, digest))]

    async def take_due(self, *, now: datetime, most: int) -> list[FurtherSender]:
        """Those whose task has ended or is gone. Each comes again unless it is removed in time."""
        return [*map(_sender, await self.pool.fetch(SQL["take_due"], now, now + _LEASE, most))]

    async def remove(self, senders: Iterable[FurtherSender]) -> None:
        if numbers := [sender.number for sender in senders]:
            await self.pool.execute(SQL["remove"], numbers)


def _sender(row: Record) -> FurtherSender:
    address = None if row["address"] is None else ReturnAddress.FromString(row["address"])
    return FurtherSender(row["number"], row["tenant"], row["id"], row["reply_topic"], row["digest"], address)
