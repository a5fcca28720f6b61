"""`veche memory review`, `audit`, `approve`, `retract`, `correct` and `revert`."""

import json as json_module
from collections.abc import Sequence

from rich.text import Text

from veche_consumers.cli.memory import display
from veche_consumers.cli.memory.session import (
    By,
    TeamName,
    Tenant,
    Why,
    Yes,
    confirm,
    open_history,
    open_session,
    point_in_time,
)
from veche_consumers.cli.output import AsJson, describe, err, out, plain, print_json, progress
from veche_schemas.enums import short_name
from veche_schemas.errors import CannotStart, Invalid
from veche_schemas.json_form import from_dict
from veche_schemas.v1.memory_command_pb2 import Approval, Correction, MemoryCommand, MemoryEvent, Retraction, Revert
from veche_schemas.v1.memory_pb2 import Change, Memory

_SHOWN = 100
_SHOWN_TASKS = 20
_AUDITED_AT_ONCE = 32


async def review(*, tenant: Tenant, json: AsJson = False) -> int:
    """List the memories that wait for a person: the pending and the flagged."""
    async with open_history() as history:
        waiting = await history.to_review(tenant)
    if json:
        for memory in waiting:
            print_json(memory)
        return 0
    table = display.table("Id", "Status", "Memory")
    for memory in waiting[:_SHOWN]:
        about = f"{short_name(memory, 'kind')} from {short_name(memory, 'source')}, for {display.scope(memory)}"
        lines = [plain(memory.text, "bold"), *(plain(display.triple(fact), "cyan") for fact in memory.facts)]
        lines += [plain(about, "dim"), plain(memory.standing.reason, "dim")]
        status = Text("flagged", "yellow") if memory.standing.flagged else display.status(memory)
        table.add_row(plain(memory.id), status, Text("\n").join(lines))
    out.print(table if waiting else "Nothing waits for review.")
    if waiting:
        shown = f", of which these are the oldest {_SHOWN}" * (len(waiting) > _SHOWN)
        err.print(
            f"{display.memories(len(waiting))}{shown}. Decide with `approve`, `retract` or `correct`.", style="dim"
        )
    return 0


async def audit(*, tenant: Tenant, team: TeamName = None, json: AsJson = False) -> int:
    """Run the auditor now: check pending memories against evidence and the rules, and flag likely conflicts."""
    changes: list[Change] = []
    total = 0
    async with open_session(team) as session:
        await session.memory.auditor.reopen(tenant)
        with progress("Auditing", None) as advance:
            while True:
                audited, found = await session.memory.auditor.run(session.team, limit=_AUDITED_AT_ONCE, tenant=tenant)
                if not audited:
                    break
                total += audited
                changes += found
                advance(audited)
    if json:
        for change in changes:
            print_json(change)
    else:
        if changes:
            out.print(display.changes_table(changes))
        out.print(f"Looked at {display.memories(total)}, and recorded {display.count(len(changes), 'finding')}.")
    return 0


async def approve(
    *ids: str, tenant: Tenant, by: By = None, why: Why = "", team: TeamName = None, json: AsJson = False
) -> int:
    """Make pending memories active, or confirm flagged ones.

    Parameters
    ----------
    ids
        Ids from `veche memory review`.
    """
    commands = [MemoryCommand(tenant=tenant, approve=Approval(id=id_)) for id_ in ids]
    return await _carry_out(commands, by=by, why=why, team=team, as_json=json)


async def retract(
    *ids: str,
    tenant: Tenant,
    outdated: bool = False,
    by: By = None,
    why: Why = "",
    team: TeamName = None,
    json: AsJson = False,
) -> int:
    """Turn down pending memories or mark active ones wrong, with all that was derived from them.

    What they had replaced comes back.

    Parameters
    ----------
    ids
        The memories' ids.
    outdated
        They were right once, so their writer is not to blame, and nothing comes back.
    """
    commands = [MemoryCommand(tenant=tenant, retract=Retraction(id=id_, outdated=outdated)) for id_ in ids]
    return await _carry_out(commands, by=by, why=why, team=team, as_json=json)


async def correct(
    id: str,
    text: str,
    /,
    *,
    tenant: Tenant,
    facts: str = "[]",
    by: By = None,
    why: Why = "",
    team: TeamName = None,
    json: AsJson = False,
) -> int:
    """Replace what a memory says. The old version stays in history.

    Parameters
    ----------
    id
        The memory's id.
    text
        What it should say.
    facts
        Its triples, as a JSON array. Required if it has any.
    """
    try:
        replacement = from_dict({"text": text, "facts": json_module.loads(facts)}, Memory)
    except (ValueError, RecursionError) as error:
        raise Invalid(f"is not JSON: {error}", field="--facts") from error
    command = MemoryCommand(tenant=tenant, correct=Correction(id=id, replacement=replacement))
    return await _carry_out([command], by=by, why=why, team=team, as_json=json)


async def revert(
    to: str, /, *, tenant: Tenant, yes: Yes = False, by: By = None, why: Why = "", json: AsJson = False
) -> int:
    """Return a tenant's memory to how it stood, by adding to its log. What was erased stays erased.

    Parameters
    ----------
    to
        A revision or a time.
    """
    async with open_history() as history:
        revision, _ = await point_in_time(history, tenant, to)
        head = await history.head(tenant)
        changed = sum([1 async for _ in history.difference(tenant, revision, head)])
    confirm(
        f"Return {tenant} from revision {head:,} to {revision:,}, since which {display.memories(changed)} changed?",
        yes=yes,
    )
    return await _carry_out(
        [MemoryCommand(tenant=tenant, revert=Revert(revision=revision))], by=by, why=why, as_json=json
    )


async def _carry_out(
    commands: Sequence[MemoryCommand], *, by: str | None, why: str, team: str | None = None, as_json: bool
) -> int:
    if not commands:
        raise CannotStart("Name at least one memory.")
    async with open_session(team) as session:
        events = [await session.execute(command, by=by, why=why) for command in commands]
    if as_json:
        for event in events:
            print_json(event)
    else:
        _draw(events)
    return int(any(event.HasField("error") for event in events))


def _draw(events: Sequence[MemoryEvent]) -> None:
    errors = [event.error for event in events if event.HasField("error")]
    if receipts := [receipt for event in events for receipt in event.receipts]:
        out.print(display.receipts_table(receipts))
    elif not errors:
        out.print("Nothing had to change.")
    if tasks := list(dict.fromkeys(task for event in events for task in event.affected_tasks)):
        more = ", …" * (len(tasks) > _SHOWN_TASKS)
        out.print(plain(f"Used by {display.count(len(tasks), 'task')}: {', '.join(tasks[:_SHOWN_TASKS])}{more}"))
    for error in errors:
        err.print(plain(describe(error), "red"))
