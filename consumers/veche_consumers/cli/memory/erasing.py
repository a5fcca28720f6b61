"""`veche memory forget` and `erasures`."""

from datetime import UTC

from rich.panel import Panel

from veche_consumers.cli.memory import display
from veche_consumers.cli.memory.session import By, Tenant, User, Yes, confirm, open_history, open_session, raise_failure
from veche_consumers.cli.output import AsJson, out, plain, print_json
from veche_pipeline.core.clock import system_clock
from veche_pipeline.memory.erasure.records import ErasureRecords
from veche_schemas.errors import CannotStart
from veche_schemas.v1.erasure_pb2 import ErasurePreview
from veche_schemas.v1.memory_command_pb2 import Erase, ErasureReceipt, MemoryCommand

_SHOWN_TASKS = 20


async def forget(
    *,
    tenant: Tenant,
    user: User = None,
    id: User = None,
    everything: bool = False,
    dry_run: bool = False,
    yes: Yes = False,
    by: By = None,
    json: AsJson = False,
) -> int:
    """Erase one memory, a user or a tenant for good, with the tasks that hold the same text.

    Parameters
    ----------
    user
        Erase this user's memories and tasks.
    id
        Erase this memory, its other versions and what was derived from it.
    everything
        Erase all of the tenant's memories and tasks.
    dry_run
        Only say what would be erased.
    """
    if sum(map(bool, (user, id, everything))) != 1:
        raise CannotStart("Give exactly one of --user, --id and --everything.")
    target = Erase(user=user) if user else Erase(memory_id=id) if id else Erase(whole_tenant=True)
    what = f"{_named(target)} of {tenant}"
    if dry_run or not yes:
        async with open_history() as history:
            preview, reach = await ErasureRecords(history.pool, system_clock).preview(tenant, target)
        if dry_run and json:
            print_json(preview)
            return 0
        if dry_run:
            tasks = sorted(reach.task_ids)
            listed = f"\nTasks: {', '.join(tasks[:_SHOWN_TASKS])}{', …' * (len(tasks) > _SHOWN_TASKS)}" * bool(tasks)
            out.print(plain(_foreseen(preview) + listed))
            return 0
        confirm(f"{_foreseen(preview)} Erase {what} for good?", yes=yes)
    async with open_session() as session:
        event = await session.execute(MemoryCommand(tenant=tenant, erase=target), by=by)
    raise_failure(event)
    if json:
        print_json(event.erasure)
    else:
        out.print(_draw(event.erasure, what))
    return 0


async def erasures(*, tenant: Tenant, user: User = None, json: AsJson = False) -> int:
    """List a tenant's erasures with their receipts, newest first.

    Parameters
    ----------
    user
        Only the erasures of this user.
    """
    async with open_history() as history:
        records = await ErasureRecords(history.pool, system_clock).latest(tenant, user=user)
    for record in records:
        if json:
            print_json(record)
        else:
            out.print(_draw(record.receipt, f"{_named(record.target)} of {tenant}", actor=record.actor))
    if not (records or json):
        out.print("There are no such erasures.")
    return 0


def _named(target: Erase) -> str:
    if target.whole_tenant:
        return "every memory and task"
    return f"user {target.user}" if target.user else f"memory {target.memory_id}" if target.memory_id else "a memory"


def _foreseen(preview: ErasurePreview) -> str:
    found = "There is no such user." if preview.no_such_user else f"This would remove {_counted(preview)}."
    similar = ", ".join(map(repr, preview.similar_users))
    return f"{found} Names must match exactly, so it leaves {similar}." if similar else found


def _counted(counts: ErasurePreview | ErasureReceipt) -> str:
    return f"{display.memories(counts.memories)}, and the content of {display.count(counts.tasks, 'task')}"


def _draw(receipt: ErasureReceipt, what: str, *, actor: str = "") -> Panel:
    in_kafka = receipt.kafka_caveat
    if receipt.HasField("kafka_copies_expire_at"):
        in_kafka = f"its copies age out by {receipt.kafka_copies_expire_at.ToDatetime(UTC):%Y-%m-%d}"
    # A receipt that release 0.1.0 left has no checks, and no count of tasks.
    removed = _counted(receipt) if receipt.checked or receipt.tasks else display.memories(receipt.memories)
    rows = [
        ("Removed", "nothing: there is no such user. Names must match exactly." if receipt.no_such_user else removed),
        ("When", f"{display.when(receipt.erased_at)} UTC, revision {receipt.revision:,}"),
        ("By", actor),
        ("Checked", f"nothing of it is left in: {', '.join(receipt.checked)}" if receipt.checked else ""),
        ("Kafka", in_kafka),
    ]
    title, colour = (f"Found no {what}", "yellow") if receipt.no_such_user else (f"Erased {what}", "green")
    return Panel(display.fields(rows), title=plain(title), title_align="left", border_style=colour, expand=False)
