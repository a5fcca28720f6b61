"""`veche memory export`, `import` and `consent`."""

from pathlib import Path
from typing import Literal

from veche_consumers.cli.memory import display
from veche_consumers.cli.memory.session import By, Tenant, User, open_session, raise_failure
from veche_consumers.cli.output import AsJson, InputFile, describe, err, out, plain, print_json, progress
from veche_pipeline.memory.transfer import check_record
from veche_schemas.errors import CannotStart, Invalid
from veche_schemas.records import read_records
from veche_schemas.v1.error_pb2 import Error
from veche_schemas.v1.memory_command_pb2 import Consent, ExportRecord, MemoryCommand

_SHOWN_ERRORS = 20


async def export(*, tenant: Tenant, user: User = None, json: AsJson = False) -> int:
    """Print a tenant's or a user's memories in every status, with their history. The output is always JSON Lines.

    Parameters
    ----------
    user
        Only this user's own.
    """
    total = 0
    async with open_session() as session:
        async for record in session.memory.transfer.export(tenant, user=user):
            print_json(record)
            total += record.HasField("memory")
    if not json:
        err.print(f"Exported {display.memories(total)}.", style="dim")
    return 0


async def restore(file: InputFile, /, *, tenant: User = None, json: AsJson = False) -> int:
    """Load an export into a tenant that holds no memory: all of it, or nothing.

    Parameters
    ----------
    file
        What `veche memory export` printed, or `-` for standard input.
    tenant
        By default, the tenant that was exported.
    """
    records = _read_export(file)
    if len(tenants := {record.tenant for record in records}) != 1:
        raise CannotStart(f"{file} must hold one tenant's export, and it holds {len(tenants)}.")
    tenant = tenant or tenants.pop()
    async with open_session() as session:
        with progress("Importing", len(records)) as advance:
            imported = await session.memory.transfer.restore(tenant, records, advance)
    if json:
        print_json({"tenant": tenant, "memories": imported.memories, "erased": imported.erased})
    else:
        left_out = f" Left out {imported.erased:,} that had been erased here." if imported.erased else ""
        out.print(plain(f"Imported {display.memories(imported.memories)} into {tenant}.{left_out}"))
    return 0


def _read_export(file: Path) -> list[ExportRecord]:
    records, errors = [], []
    for line, record in read_records(file, ExportRecord):
        if isinstance(record, Error):
            errors.append(record)
            continue
        try:
            check_record(record)
            records.append(record)
        except Invalid as invalid:
            invalid.error.line = line
            errors.append(invalid.error)
    if errors:
        listed = "\n".join(map(describe, errors[:_SHOWN_ERRORS]))
        raise CannotStart(
            f"{file} is not a whole export, so nothing was imported. For new memories use `add`.\n{listed}"
        )
    return records


async def consent(
    choice: Literal["give", "withdraw"], /, *, tenant: Tenant, user: Tenant, by: By = None, json: AsJson = False
) -> int:
    """Record whether a user may be remembered. Withdrawing refuses new memories, and erases nothing.

    Parameters
    ----------
    choice
        The user's wish.
    user
        The user.
    """
    async with open_session() as session:
        event = await session.execute(
            MemoryCommand(tenant=tenant, consent=Consent(user=user, remember=choice == "give")), by=by
        )
    raise_failure(event)
    if json:
        print_json(event)
    elif choice == "give":
        out.print(plain(f"{user} may be remembered."))
    else:
        out.print(plain(f"Nothing new will be remembered for {user}. `veche memory forget` erases what is there."))
    return 0
