"""`veche usage`."""

from datetime import date

from rich.table import Column, Table

from veche_consumers.cli.output import AsJson, out, plain, print_json
from veche_consumers.database import open_database
from veche_consumers.settings import Settings, read
from veche_pipeline.core.clock import system_clock
from veche_pipeline.ledger.usage import usage_report
from veche_schemas.v1.tenant_pb2 import UsageReport

_AMOUNTS = {
    "tasks": "Tasks",
    "model_calls": "Model calls",
    "input_tokens": "Tokens in",
    "output_tokens": "Tokens out",
    "cost": "Cost",
}


async def usage(
    *,
    tenant: str | None = None,
    team: list[str] | None = None,
    since: date | None = None,
    until: date | None = None,
    daily: bool = False,
    json: AsJson = False,
) -> int:
    """Show tasks, model calls, tokens and cost, by tenant and team.

    Parameters
    ----------
    tenant
        Only this tenant's.
    team
        Only this team's. Repeat it for more.
    since
        The first day, such as 2026-03-01, in UTC. Without this, the first of the month.
    until
        The last day. Without this, today.
    daily
        Give each day a line.
    """
    until = until or system_clock().date()
    async with open_database(read(Settings)) as pool:
        report = await usage_report(pool, since=since, until=until, tenant=tenant, teams=team or (), daily=daily)
    if json:
        for line in report.lines:
            print_json(line)
    elif report.lines:
        out.print(f"From {report.since} to {report.until}, in UTC:", _table(report, daily), sep="\n")
    else:
        out.print(f"Nothing was used from {report.since} to {report.until}.")
    return 0


def _table(report: UsageReport, daily: bool) -> Table:
    names = ["tenant", "team", *["day"] * daily]
    table = Table(
        *(Column(name.title(), overflow="fold") for name in names),
        *(Column(heading, justify="right", overflow="fold") for heading in _AMOUNTS.values()),
        box=None,
        header_style="dim",
    )
    for line in report.lines:
        table.add_row(
            *(plain(getattr(line, name)) for name in names), *(amount(getattr(line, each)) for each in _AMOUNTS)
        )
    if len(report.lines) > 1:
        sums = (sum(getattr(line, each) for line in report.lines) for each in _AMOUNTS)
        table.add_row("All", *[""] * (len(names) - 1), *map(amount, sums), style="bold")
    return table


def amount(value: float) -> str:
    """A count, or a cost, which can be far below a cent."""
    if isinstance(value, int):
        return f"{value:,}"
    return f"{value:.4f}" if 0 < value < 1 else f"{value:,.2f}"
