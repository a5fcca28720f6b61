"""Volume and cost by tenant, team and day. The ledger counts them as it ends each task and each step."""

from collections.abc import Collection
from datetime import date
from pathlib import Path

from veche_pipeline.database.pool import Pool, statements
from veche_schemas.errors import Invalid
from veche_schemas.v1.tenant_pb2 import UsageLine, UsageReport

SQL = statements(Path(__file__).with_suffix(".sql"))


async def sum_up_usage(pool: Pool) -> None:
    """Adds the new entries to their days. It changes no report."""
    await pool.execute(SQL["sum_up"])


async def usage_report(
    pool: Pool, *, since: date | None, until: date, tenant: str | None, teams: Collection[str] = (), daily: bool = False
) -> UsageReport:
    """Both days are included, and by default it starts with the month. No tenant and no teams mean all."""
    since = since or until.replace(day=1)
    if since > until:
        raise Invalid(f"is after the last day, {until}", field="since")
    rows = await pool.fetch(SQL["report"], since, until, tenant, [*teams], daily)
    return UsageReport(since=since.isoformat(), until=until.isoformat(), lines=[UsageLine(**row) for row in rows])
