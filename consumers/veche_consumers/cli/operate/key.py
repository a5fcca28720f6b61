"""`veche key`."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import UTC, timedelta
from typing import Annotated, Literal

from cyclopts import App, Parameter, validators
from rich.table import Table

from veche_consumers.cli.output import AsJson, err, out, plain, print_json
from veche_consumers.database import open_database
from veche_consumers.settings import Settings, read
from veche_pipeline.access.keys import Keys
from veche_pipeline.core.clock import system_clock
from veche_pipeline.teams.memory_policy import SensitivityName
from veche_schemas.enums import short_name, short_names
from veche_schemas.errors import CannotStart
from veche_schemas.json_form import from_dict, to_dict
from veche_schemas.v1.api_pb2 import ApiKey, Right

app = App(name="key", help="Create, list and revoke API keys.")


@app.command
async def create(
    name: str,
    /,
    *,
    tenant: str,
    user: str | None = None,
    project: list[str] | None = None,
    session: list[str] | None = None,
    team: list[str] | None = None,
    rights: str = "read,ask,remember",
    source: Literal["operator", "tool", "user", "web"] = "user",
    facts: bool = False,
    clearance: SensitivityName = "internal",
    days: Annotated[float | None, Parameter(validator=validators.Number(gt=0, lte=36500))] = None,
    json: AsJson = False,
) -> int:
    """Create a key and print it. Only its hash is kept, so it cannot be shown again.

    Parameters
    ----------
    name
        Who or what will hold it.
    tenant
        The tenant that it speaks for.
    user
        The one user that it speaks for. Without this, it speaks for any user of the tenant.
    project
        With --user: a project whose shared memories it may read. Repeat it for more.
    session
        With --user: a session whose shared memories it may read, beside the user's own sessions. Repeat it for more.
    team
        A team that it may use. Repeat it for more. Without this, it may use every team.
    rights
        With commas: read, ask, remember, feedback, review, erase, limit.
    source
        The most trusted source that it may claim for a memory or a document.
    facts
        Let its tasks state facts to the rules.
    clearance
        The most sensitive memories that it may learn of.
    days
        How long it lasts. Without this, until it is revoked.
    """
    if user is not None and not user.strip():
        # `--user "$NAME"` with an unset variable must not give a key to every user's memory.
        raise CannotStart("--user is empty. Leave it out for a key that speaks for any user of the tenant.")
    fields = {"name": name, "tenant": tenant, "user": user, "rights": rights.replace(",", " ").split()}
    key = from_dict(fields | {"highest_source": source, "clearance": clearance, "may_assert_facts": facts}, ApiKey)
    key.projects[:], key.sessions[:], key.teams[:] = project or (), session or (), team or ()
    if days:
        key.expires_at.FromDatetime(system_clock() + timedelta(days=days))
    async with _keys() as keys:
        secret = await keys.create(key)
    if json:
        print_json({"key": secret, **to_dict(key)})
    else:
        err.print(_table([key]), "\nKeep this key now. It cannot be shown again.")
        out.print(secret, soft_wrap=True)
    return 0


@app.command(name="list")
async def list_keys(*, tenant: str | None = None, json: AsJson = False) -> int:
    """List the keys, without their secrets.

    Parameters
    ----------
    tenant
        Only this tenant's.
    """
    async with _keys() as keys:
        found = await keys.all(tenant)
    if json:
        for key in found:
            print_json(key)
    else:
        out.print(_table(found) if found else "There are no keys.")
    return 0


@app.command
async def revoke(id: str, /, *, json: AsJson = False) -> int:
    """Revoke a key. Every server refuses it from the next request on.

    Parameters
    ----------
    id
        An id from `veche key list`, or the key itself.
    """
    async with _keys() as keys:
        key = await keys.revoke(id.strip())
    if json:
        print_json(key)
    else:
        out.print(plain(f"The key {key.id} of {key.name} is revoked."))
    return 0


@asynccontextmanager
async def _keys() -> AsyncIterator[Keys]:
    async with open_database(read(Settings)) as pool:
        yield Keys(pool, system_clock)


def _table(keys: list[ApiKey]) -> Table:
    headings = "Id", "Name", "Tenant", "User", "Rights", "Source", "Clearance", "Valid"
    table, rights = Table(*headings, box=None, header_style="dim"), short_names(Right.DESCRIPTOR)
    table.columns[0].no_wrap = True
    for key in keys:
        allowed = ", ".join([*(rights[right] for right in key.rights), *["facts"] * key.may_assert_facts])
        limits = short_name(key, "highest_source"), short_name(key, "clearance"), _validity(key)
        grants = [*(f"project {name}" for name in key.projects), *(f"session {name}" for name in key.sessions)]
        user = "\n".join([key.user or "(any)", *grants])
        tenant = "\n".join([key.tenant, *(f"team {name}" for name in key.teams)])
        table.add_row(*map(plain, (key.id, key.name, tenant, user, allowed, *limits)))
    return table


def _validity(key: ApiKey) -> str:
    if key.HasField("revoked_at"):
        return "revoked"
    if not key.HasField("expires_at"):
        return "yes"
    end = key.expires_at.ToDatetime(UTC)
    return f"until {end:%Y-%m-%d}" if end > system_clock() else "expired"
