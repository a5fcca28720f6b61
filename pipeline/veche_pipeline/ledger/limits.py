"""Each tenant's limits on its rate and its spending, and what they still allow."""

import math
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from asyncpg import Record

from veche_pipeline.core.names import check_name, require_names
from veche_pipeline.database.pool import Pool, statements
from veche_schemas.errors import Invalid
from veche_schemas.v1.tenant_pb2 import PERIOD_DAY, PERIOD_MONTH, Period, TenantLimits

SQL = statements(Path(__file__).with_suffix(".sql"))

LIMITS = "tasks_per_second", "cost", "tokens"

_HIGHEST = 1e15
# Until a task of the period has ended, nothing says what one costs.
_FIRST_TASKS = 4


class Allowance(NamedTuple):
    """None means no limit."""

    tasks_per_second: float | None
    model_tasks: int | None  # How many may run at once on what is left to spend.


@dataclass(frozen=True)
class LimitStore:
    pool: Pool

    async def set(self, limits: TenantLimits) -> None:
        """Replaces all of the tenant's limits. Raises Invalid."""
        require_names(limits, "tenant")
        values = {name: getattr(limits, name) if limits.HasField(name) else None for name in LIMITS}  # type: ignore[arg-type]
        for name, value in values.items():
            if value is not None and not 0 <= value <= _HIGHEST:
                raise Invalid(f"must be a number from 0 to {_HIGHEST:,.0f}", field=name)
        if values["tasks_per_second"] == 0:
            raise Invalid("must be above 0. To have no limit, lift it.", field="tasks_per_second")
        if limits.per not in Period.values():
            raise Invalid("is not one of day, month", field="per")
        if all(value is None for value in values.values()):
            await self.pool.execute(SQL["remove"], limits.tenant)
        else:
            per = "day" if limits.per == PERIOD_DAY else "month"
            await self.pool.execute(SQL["set"], limits.tenant, *values.values(), per)

    async def of(self, tenant: str, now: datetime) -> TenantLimits:
        """Whether it has limits or not."""
        check_name(tenant, "tenant", required=True)
        return (await self.find(now, tenant))[0]

    async def find(self, now: datetime, tenant: str | None = None) -> list[TenantLimits]:
        """Of one tenant, or else of all that have limits or waiting tasks."""
        waiting = {row["tenant"]: row["count"] for row in await self.pool.fetch(SQL["count_waiting"], tenant)}
        rows = await self.pool.fetch(SQL["with_spending"], now, [tenant] if tenant else [*waiting], not tenant)
        return [
            TenantLimits(
                **{name: row[name] for name in ("tenant", *LIMITS, "spent_cost", "spent_tokens")},
                per=PERIOD_DAY if row["per"] == "day" else PERIOD_MONTH,
                waiting_tasks=waiting.get(row["tenant"], 0),
            )
            for row in rows
        ]

    async def allowances(self, now: datetime, tenant: str | None = None) -> dict[str, Allowance]:
        rows = await self.pool.fetch(SQL["with_spending"], now, [tenant] if tenant else [], not tenant)
        return {row["tenant"]: Allowance(row["tasks_per_second"], _affordable(row)) for row in rows}

    async def take_starts(self, tenant: str, wanted: int, now: datetime) -> int:
        """How many of the wanted tasks the tenant's rate lets start. No other worker gets the same starts."""
        granted = await self.pool.fetchval(SQL["take_starts"], tenant, wanted, now)
        return wanted if granted is None else int(granted)


def _affordable(row: Record) -> int | None:
    """Half of the tasks that the rest would pay for, since a task's cost is known only afterwards."""
    counts = []
    for limit, spent in (row["cost"], row["spent_cost"]), (row["tokens"], row["spent_tokens"]):
        if limit is None:
            continue
        if spent >= limit:
            return 0
        if not (row["model_tasks"] and row["spent_tokens"]):
            counts.append(_FIRST_TASKS)
        elif spent:
            counts.append(math.ceil(min(_HIGHEST, (limit - spent) / spent * row["model_tasks"] / 2)))
    return min(counts, default=None)
