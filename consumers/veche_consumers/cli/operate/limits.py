"""`veche limits`."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from copy import deepcopy
from typing import Literal

from cyclopts import App
from rich.table import Table

from veche_consumers.cli.operate.usage import amount
from veche_consumers.cli.output import AsJson, err, out, plain, print_json
from veche_consumers.database import open_database
from veche_consumers.settings import Settings, read
from veche_pipeline.core.clock import system_clock
from veche_pipeline.ledger.limits import LimitStore
from veche_schemas.enums import short_name
from veche_schemas.errors import CannotStart
from veche_schemas.json_form import from_dict
from veche_schemas.v1.tenant_pb2 import TenantLimits

app = App(name="limits", help="Limit a tenant's rate and its model spending.")


@app.command(name="set")
async def set_limits(
    tenant: str,
    /,
    *,
    tasks_per_second: float | None = None,
    cost: float | None = None,
    tokens: int | None = None,
    per: Literal["day", "month"] | None = None,
    json: AsJson = False,
) -> int:
    """Set some of a tenant's limits, and keep its others. A task beyond a limit waits.

    Parameters
    ----------
    tenant
        Whose limits.
    tasks_per_second
        How many of its tasks may start in a second, on all workers together.
    cost
        What it may spend on language models in each period, at its teams' prices.
    tokens
        The same in tokens, input and output together.
    per
        The period, in UTC. At first it is a month.
    """
    options = {"tasks_per_second": tasks_per_second, "cost": cost, "tokens": tokens, "per": per}
    if not (given := {name: value for name, value in options.items() if value is not None}):
        raise CannotStart("Give at least one of --tasks-per-second, --cost and --tokens.")
    async with _store() as store:
        limits = await store.of(tenant, system_clock())
        limits.MergeFrom(from_dict(given, TenantLimits))
        await store.set(limits)
        return _print([await store.of(tenant, system_clock())], json)


@app.command
async def lift(tenant: str, /, *, rate: bool = False, spending: bool = False, json: AsJson = False) -> int:
    """Lift a tenant's limits. The tasks that waited for them start. It is an error if it has none.

    Parameters
    ----------
    tenant
        Whose limits.
    rate
        Only the limit on tasks per second.
    spending
        Only the limits on cost and tokens.
    """
    async with _store() as store:
        limits = await store.of(tenant, system_clock())
        before = deepcopy(limits)
        if rate or not spending:
            limits.ClearField("tasks_per_second")
        if spending or not rate:
            limits.ClearField("cost")
            limits.ClearField("tokens")
        if limits == before:
            what = "limits" if rate == spending else f"limit on its {'rate' if rate else 'spending'}"
            raise CannotStart(f"{tenant} has no {what}, so nothing was lifted. `veche limits list` shows who has.")
        await store.set(limits)
        return _print([await store.of(tenant, system_clock())], json)


@app.command(name="list")
async def list_limits(*, tenant: str | None = None, json: AsJson = False) -> int:
    """List the tenants that have limits or waiting tasks, with what each has spent.

    Parameters
    ----------
    tenant
        Only this tenant.
    """
    async with _store() as store:
        return _print(await store.find(system_clock(), tenant), json)


@asynccontextmanager
async def _store() -> AsyncIterator[LimitStore]:
    async with open_database(read(Settings)) as pool:
        yield LimitStore(pool)


def _print(found: Sequence[TenantLimits], json: bool) -> int:
    if json:
        for limits in found:
            print_json(limits)
    else:
        out.print(_table(found) if found else "No tenant has limits or waiting tasks.")
    for limits in found:
        if limits.cost and limits.spent_tokens and not limits.spent_cost:
            advice = "Give the teams' models their prices, or limit tokens instead."
            err.print(
                plain(f"The model calls of {limits.tenant} have cost nothing, so they reach no limit on cost. {advice}")
            )
    return 0


def _table(found: Sequence[TenantLimits]) -> Table:
    table = Table("Tenant", "Tasks a second", "Period", "Cost", "Tokens", "Waiting", box=None, header_style="dim")
    for limits in found:
        rate = f"{limits.tasks_per_second:,g}" if limits.HasField("tasks_per_second") else "no limit"
        cost = _spending(limits.spent_cost, limits.cost if limits.HasField("cost") else None)
        tokens = _spending(limits.spent_tokens, limits.tokens if limits.HasField("tokens") else None)
        table.add_row(plain(limits.tenant), rate, short_name(limits, "per"), cost, tokens, amount(limits.waiting_tasks))
    return table


def _spending(spent: float, limit: float | None) -> str:
    return f"{amount(spent)}, no limit" if limit is None else f"{amount(spent)} of {amount(limit)}"
