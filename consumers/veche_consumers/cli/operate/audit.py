"""`veche audit`."""

import sys
from typing import Annotated

from cyclopts import App, Parameter

from veche_consumers.cli.memory.session import Tenant, User
from veche_consumers.cli.output import out, plain
from veche_consumers.cli.search_options import Since, Until
from veche_consumers.database import open_database
from veche_consumers.settings import Settings, read
from veche_pipeline.access.audit.formats import Format, encode
from veche_pipeline.access.audit.records import audit_records
from veche_pipeline.access.search.periods import Period
from veche_pipeline.core.callers import Caller
from veche_pipeline.teams.memory_policy import SensitivityName
from veche_schemas.v1.memory_pb2 import Sensitivity

app = App(name="audit", help="Export what was decided, why, and by whom.")


@app.command
async def export(
    *,
    tenant: Annotated[Tenant, Parameter(help="The tenant whose records they are.")],
    since: Since = "",
    until: Until = "",
    user: User = None,
    team: str | None = None,
    clearance: SensitivityName = "restricted",
    format: Format = "jsonl",
) -> int:
    """Print a period's tasks, rulings, reviews, erasures and activations, oldest first.

    Parameters
    ----------
    user
        Only this user's.
    team
        Only this team's.
    clearance
        Withhold what a key with this clearance could not read.
    format
        JSON Lines is exact. CSV is for a spreadsheet.
    """
    caller = Caller(tenant, clearance=Sensitivity.Value(f"SENSITIVITY_{clearance.upper()}"))
    period = Period.between(since, until)
    async with open_database(read(Settings)) as pool:
        async for chunk in encode(audit_records(pool, caller, period, user=user or "", team=team or ""), format):
            if out.is_terminal:
                out.print(plain(chunk.decode()), soft_wrap=True, end="")
            else:
                sys.stdout.buffer.write(chunk)
    sys.stdout.flush()
    return 0
