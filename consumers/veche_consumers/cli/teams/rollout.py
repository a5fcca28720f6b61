"""The `veche team` commands for a shadow: see where it differs, and then promote or discard it."""

from typing import Annotated

from cyclopts import Parameter, validators

from veche_consumers.cli.output import AsJson, err, out, plain, print_json
from veche_consumers.cli.results import draw_result
from veche_consumers.cli.teams.versions import By, Name, announce, name_option, open_deployment
from veche_pipeline.access.sql import SQL
from veche_pipeline.core import actors
from veche_pipeline.core.names import DEFAULT_NAME
from veche_schemas.errors import CannotStart
from veche_schemas.json_form import to_dict
from veche_schemas.v1.team_pb2 import Shadow


async def shadow(
    *,
    name: Name = DEFAULT_NAME,
    tenant: str | None = None,
    last: Annotated[int, Parameter(validator=validators.Number(gte=0, lte=100_000))] = 10,
    json: AsJson = False,
) -> int:
    """Show the tasks that a team's shadow decided otherwise, each with both proofs, and how many it decided alike.

    Parameters
    ----------
    tenant
        Only this tenant's tasks.
    last
        How many of the latest differences to show.
    """
    from veche_consumers.runtime import open_runtime  # The other commands of `veche team` start sooner without it.

    async with open_runtime() as runtime:
        await runtime.teams.require(name)
        if not await runtime.pool.fetchval(SQL["served_prefix"]):
            await runtime.shadowing.run(paced=False)  # No worker looks after this store.
        if (summary := (await runtime.shadows.summaries(tenant=tenant)).get(name)) is None:
            advice = f"Start one with `veche team activate FOLDER --shadow{name_option(name)}`."
            raise CannotStart(f"The team {name} has no shadow. {advice}")
        differences = await runtime.shadows.differences(name, tenant=tenant, most=last)
    if json:
        print_json({"team": name, "shadow": to_dict(summary), "differences": [*map(to_dict, differences)]})
        return 0
    for each in reversed(differences):
        out.rule(
            plain(f"{each.task_id} of {each.tenant}: {', '.join(each.changes)} would change", "bold"), align="left"
        )
        out.print("In force", draw_result(each.live), "Under the shadow", draw_result(each.shadow))
    started = f"since {summary.started_at.ToDatetime():%Y-%m-%d %H:%M:%S} UTC"
    out.print(plain(f"{summary.folder} (version {summary.version}) has shadowed {name} {started}.", "bold"))
    out.print(_counts(summary), soft_wrap=True)
    if summary.different > len(differences):
        out.print(f"The latest {len(differences):,} differences are shown. --last shows more.")
    return 0


async def promote(*, name: Name = DEFAULT_NAME, by: By = None, json: AsJson = False) -> int:
    """Put a team's shadow in force. `rollback` undoes that."""
    async with open_deployment(changing=True) as deployment:
        await deployment.versions.require(name)
        summary = (await deployment.shadows.summaries()).get(name)
        await deployment.shadows.promote(name, actor=actors.command_line(by))
        if summary and not json:
            err.print(_counts(summary), soft_wrap=True)
        await announce(deployment, name, as_json=json)
    return 0


async def discard(*, name: Name = DEFAULT_NAME, json: AsJson = False) -> int:
    """End a team's shadow, and delete its comparisons. The version in force stays."""
    async with open_deployment() as deployment:
        await deployment.versions.require(name)
        version = await deployment.shadows.discard(name)
    if json:
        print_json({"team": name, "version": version})
    else:
        out.print(plain(f"Version {version} no longer shadows the team {name}.", "bold"))
    return 0


def _counts(summary: Shadow) -> str:
    fates = [f"{summary.different:,} would change", f"{summary.same:,} would stay"]
    fates += [f"{count:,} skipped, since {reason}" for reason, count in sorted(summary.skipped_since.items())]
    fates += [f"{summary.waiting:,} not compared yet"] * bool(summary.waiting)
    return f"Of {summary.same + summary.different + summary.skipped + summary.waiting:,} tasks: {'; '.join(fates)}."
