"""Removes memories from Postgres for good, in one transaction, with the tasks that their text has reached."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from veche_pipeline.database.pool import statements
from veche_pipeline.ledger.erasure import erase_tasks, hold_tasks
from veche_pipeline.memory.erasure.reach import reach_of
from veche_pipeline.memory.store.log import Edit
from veche_schemas.v1.memory_command_pb2 import Erase, ErasureReceipt
from veche_schemas.v1.memory_pb2 import MEMORY_STATUS_ERASED, Change

SQL = statements(Path(__file__).with_suffix(".sql"))


async def erase(edit: Edit, tenant: str, target: Erase, *, actor: str, requested_at: datetime) -> ErasureReceipt:
    """Erases in Postgres, and leaves the tombstone. The receipt is not yet checked."""
    await hold_tasks(edit.connection, tenant)
    reach = await reach_of(edit, tenant, target)
    await erase_tasks(edit.connection, tenant, reach.task_ids)
    await remove(edit, tenant, sorted(reach.memory_ids), reason="It was erased.", actor=actor)
    edit.revisions[tenant] = revision = edit.revisions[tenant] + 1
    receipt = ErasureReceipt(
        memories=len(reach.memory_ids),
        tasks=len(reach.task_ids),
        revision=revision,
        erased_at=edit.stamp,
        no_such_user=reach.finds_no_user(target),
    )
    await edit.connection.execute(
        SQL["add_tombstone"],
        *(tenant, revision, target.whole_tenant, target.user or None, reach.memory_ids, edit.now, requested_at),
        *(target.memory_id or None, actor, receipt.SerializeToString()),
    )
    return receipt


async def remove(edit: Edit, tenant: str, ids: Sequence[str], *, reason: str, actor: str) -> None:
    """Deletes the memories with their history, and logs that they are gone."""
    changes = [Change(id=id_, status=MEMORY_STATUS_ERASED, reason=reason, actor=actor) for id_ in ids]
    for change in changes:
        edit.log(tenant, change)
    await edit.connection.execute(SQL["remove"], tenant, ids, [change.revision for change in changes], edit.now)
    await edit.save()
