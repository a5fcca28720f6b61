"""`veche memory list`, `show`, `log` and `diff`."""

from collections import deque
from datetime import UTC
from typing import Annotated, Literal

from cyclopts import Parameter, validators
from rich.panel import Panel
from rich.text import Text

from veche_consumers.cli.memory import display
from veche_consumers.cli.memory.session import Tenant, User, open_history, point_in_time
from veche_consumers.cli.output import AsJson, err, out, plain, print_json
from veche_pipeline.core.clock import system_clock
from veche_pipeline.memory.store.records import expiry
from veche_pipeline.memory.store.versions import versions_of
from veche_pipeline.teams.memory_policy import KindName
from veche_schemas.enums import short_name
from veche_schemas.json_form import to_dict
from veche_schemas.v1.memory_command_pb2 import ExportRecord
from veche_schemas.v1.memory_pb2 import MEMORY_STATUS_ACTIVE, Memory

StatusName = Literal["active", "pending", "superseded", "retracted", "archived", "duplicate", "all"]
_SHOWN = 200


async def list_memories(
    *,
    tenant: Tenant,
    user: User = None,
    kind: KindName | None = None,
    status: StatusName = "active",
    as_of: str | None = None,
    json: AsJson = False,
) -> int:
    """List a tenant's memories.

    Parameters
    ----------
    user
        Only this user's own.
    kind
        Only this kind.
    status
        Only this status.
    as_of
        A revision or a time in the past.
    """
    latest: deque[Memory] = deque(maxlen=_SHOWN)
    total = 0
    async with open_history() as history:
        revision, at = await point_in_time(history, tenant, as_of) if as_of else (None, None)
        now = (at or system_clock()).timestamp()
        async for memory in history.memories(tenant, user=user, revision=revision):
            expired = memory.status == MEMORY_STATUS_ACTIVE and expiry(memory) <= now
            shown = "archived" if expired else short_name(memory, "status")
            if kind in (None, short_name(memory, "kind")) and status in ("all", shown):
                total += 1
                (print_json if json else latest.append)(memory)
    if not json:
        _draw_list(latest, total, status)
    return 0


def _draw_list(latest: deque[Memory], total: int, status: str) -> None:
    table = display.memories_table(latest, with_status=status == "all")
    out.print(table if total else f"There are no {status.replace('all', 'stored')} memories.")
    if total:
        rest = f". These are the latest {_SHOWN}; --json lists every one" if total > _SHOWN else ""
        err.print(f"{display.memories(total)}{rest}.", style="dim")


async def show(id: str, /, *, tenant: Tenant, json: AsJson = False) -> int:
    """Show one memory in full, with its history.

    Parameters
    ----------
    id
        The memory's id.
    """
    async with open_history() as history:
        memory, changes = await history.memory(tenant, id), await history.changes(tenant, id)
        versions = [] if json else await versions_of(history.pool, memory)
    if json:
        print_json(ExportRecord(tenant=tenant, memory=memory, history=changes))
        return 0
    latest = memory.standing
    source = " · ".join(filter(None, [short_name(memory, "source"), memory.author, memory.source_ref]))
    replaced = {each.index: f" (replaced by {each.by})" for each in latest.replaced_facts}
    rows: list[tuple[str, Text | str]] = [
        ("Text", plain(memory.text, "bold")),
        ("Triples", "\n".join(display.triple(fact) + replaced.get(at, "") for at, fact in enumerate(memory.facts))),
        ("Status", display.status(memory) + Text(", flagged for review" * latest.flagged, "yellow")),
        ("Kind", short_name(memory, "kind")),
        ("Key", memory.key),
        ("Scope", display.scope(memory)),
        ("Sensitivity", short_name(memory, "sensitivity")),
        ("Source", source),
        ("Thread", memory.thread),
        ("Task", memory.task_id),
        ("Derived from", ", ".join(memory.derived_from)),
        ("Version of", latest.version_of),
        ("May contradict", ", ".join(latest.conflicts_with)),
        ("Tags", ", ".join(memory.tags)),
        ("Observed", display.when(memory.observed_at)),
        ("Expires", display.when(memory.expires_at) if memory.HasField("expires_at") else ""),
        ("Confidence", f"{latest.confidence:.2f} on {latest.confirmed_at.ToDatetime(UTC):%Y-%m-%d}"),
    ]
    out.print(Panel(display.fields(rows), title=plain(f"{tenant} · {id}"), title_align="left", border_style="dim"))
    out.print(display.changes_table(changes, with_ids=False))
    if versions:
        table = display.table("Id", "Status", "Other versions, oldest first")
        for version in versions:
            table.add_row(plain(version.id), display.status(version), plain(version.text))
        out.print("", table)
    return 0


async def log(
    *,
    tenant: Tenant,
    limit: Annotated[int, Parameter(validator=validators.Number(gt=0, lte=10**9))] = 30,
    json: AsJson = False,
) -> int:
    """Show the latest changes, with who made them and why.

    Parameters
    ----------
    limit
        How many.
    """
    async with open_history() as history:
        changes = await history.latest_changes(tenant, limit)
    if json:
        for change in changes:
            print_json(change)
    else:
        out.print(display.changes_table(changes) if changes else "Nothing has been recorded.")
    return 0


async def diff(earlier: str, later: str | None = None, /, *, tenant: Tenant, json: AsJson = False) -> int:
    """Show what changed between two revisions or times.

    Parameters
    ----------
    earlier
        A revision or a time.
    later
        A revision or a time. By default, now.
    """
    table = display.table("", "Id", "Before", "After", "Memory")
    async with open_history() as history:
        start, _ = await point_in_time(history, tenant, earlier)
        end = (await point_in_time(history, tenant, later))[0] if later else await history.head(tenant)
        async for before, memory in history.difference(tenant, start, end):
            if json:
                print_json({"before": before and to_dict(before), "after": to_dict(memory)})
                continue
            gain = (memory.status == MEMORY_STATUS_ACTIVE) - bool(before and before.status == MEMORY_STATUS_ACTIVE)
            sign = {1: Text("+", "green"), -1: Text("-", "red"), 0: Text("·", "dim")}[gain]
            was = display.status(before) if before else Text("absent", "dim")
            table.add_row(sign, plain(memory.id), was, display.status(memory), display.excerpt(memory))
    if not json:
        out.print(table if table.row_count else f"Nothing changed from revision {start:,} to {end:,}.")
    return 0
