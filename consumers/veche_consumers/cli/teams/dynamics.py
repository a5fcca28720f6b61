"""`veche dynamics`."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter, validators

from veche_consumers.cli.output import AsJson, out, plain, print_json
from veche_consumers.database import open_database
from veche_consumers.settings import Settings, read
from veche_pipeline.learning.dynamics import latest_lessons, path_convergence, plan_records, specialisation
from veche_schemas.errors import CannotStart

_PLANS = 30


async def dynamics(
    *,
    tenant: str,
    team: str = "default",
    output: Path = Path("dynamics.html"),
    last: Annotated[int, Parameter(validator=validators.Number(gt=0, lte=10**6))] = 5000,
    json: AsJson = False,
) -> int:
    """Write a report with plots: path convergence, specialisation, memory references and plans.

    Parameters
    ----------
    tenant
        Whose tasks.
    team
        The team, by the name that tasks give.
    output
        The HTML file to write. It needs no other file.
    last
        How many of the latest tasks with a type to read.
    """
    if find_spec("matplotlib") is None:
        raise CannotStart("The report needs the extra `plots`. In Veche's folder, run: pip install '.[plots]'")
    from veche_consumers.dynamics.report import page

    async with open_database(read(Settings)) as pool:
        lessons = await latest_lessons(pool, tenant=tenant, most=last, team=team)
        plans = await plan_records(pool, tenant, most=_PLANS, team=team)
    if not lessons:
        raise CannotStart(f"Tenant {tenant} has taught the team nothing yet. Only tasks with a type and a question do.")
    try:
        output.write_text(page(tenant, lessons, plans), encoding="utf-8")  # noqa: ASYNC240
    except OSError as error:
        raise CannotStart(f"{output}: {error.strerror}.") from error
    measures = {"path_convergence": path_convergence(lessons), "specialisation_index": specialisation(lessons)}
    if json:
        print_json({"tasks": len(lessons), **measures, "report": str(output)})
    else:
        summary = ", ".join(f"{name.replace('_', ' ')} {value:.2f}" for name, value in measures.items())
        out.print(plain(f"{len(lessons):,} tasks: {summary}. The report is in {output}."))
    return 0
