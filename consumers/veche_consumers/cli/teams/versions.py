"""The `veche team` commands that show and change which versions are in force."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import asdict, dataclass
from typing import Annotated

from cyclopts import Parameter
from rich.table import Table

from veche_consumers.cli.output import AsJson, err, out, plain, print_json
from veche_consumers.cli.teams.examining import examine, show_report
from veche_consumers.database import open_database
from veche_consumers.settings import Settings, read
from veche_pipeline.core import actors
from veche_pipeline.core.clock import system_clock
from veche_pipeline.core.names import DEFAULT_NAME
from veche_pipeline.learning.adaptation import adapt
from veche_pipeline.ledger.shadows import Shadows
from veche_pipeline.ledger.team_versions import Activation, TeamVersions, check_team_name
from veche_pipeline.memory.changes import leftovers
from veche_pipeline.memory.store.log import Log
from veche_pipeline.memory.store.scopes import input_digest
from veche_pipeline.teams.team import Team
from veche_schemas.errors import CannotStart
from veche_schemas.json_form import to_dict

Name = Annotated[str, Parameter(help="The team, by the name that tasks give.")]
By = Annotated[str | None, Parameter(help="Who decides, for the history, which also records your login name.")]


@dataclass(frozen=True)
class Deployment:
    versions: TeamVersions
    shadows: Shadows
    log: Log


@asynccontextmanager
async def open_deployment(*, changing: bool = False) -> AsyncIterator[Deployment]:
    """With `changing`, memory is held against the new rules on the way out."""
    async with open_database(settings := read(Settings)) as pool:
        versions = TeamVersions(pool, Team.from_files("", {}), pinned=False)
        yield Deployment(versions, Shadows(pool), log := Log(pool, system_clock))
        if changing and (sent := await adapt(log, versions)):
            err.print(f"Memories that do not fit these rules: {sent:,}. See `veche memory review --tenant NAME`.")
        if changing:
            await _warn_of_leftovers(log, versions)
        if changing and settings.kafka:
            from veche_consumers.kafka.inputs.allowed import refused_in_force  # It loads aiokafka, which is slow.

            for name, why in (await refused_in_force(settings, pool, versions)).items():
                err.print(plain(f"Workers do not read {name}. {why}", "yellow"), soft_wrap=True)


async def _teams_in_force(versions: TeamVersions) -> list[Team]:
    """As the database has them. `active` may be a second behind a promotion."""
    return [await versions.get(each.version, each.team) for each in await versions.in_force()]


async def _warn_of_leftovers(log: Log, versions: TeamVersions) -> None:
    for leftover in await leftovers.find_leftovers(log.pool, await _teams_in_force(versions)):
        err.print(plain(str(leftover), "yellow"), soft_wrap=True)


async def activate(
    team: str,
    /,
    *,
    name: Name = DEFAULT_NAME,
    shadow: bool = False,
    model_calls: bool = False,
    by: By = None,
    json: AsJson = False,
) -> int:
    """Check a team, then put it in force for every worker. Running tasks keep the version that they began with.

    Parameters
    ----------
    team
        A team's folder or a bundled name.
    shadow
        Leave the version in force, and let this one decide the same tasks beside it, with no effects.
    model_calls
        Let the shadow ask the model where no recorded reply fits. It never calls your tools.
    """
    check_team_name(name)
    if model_calls and not shadow:
        raise CannotStart("--model-calls needs --shadow.")
    loaded, report = await examine(team)
    if not json:
        show_report(report)
    if loaded is None or report.errors:
        if json:
            print_json({"passed": False, **asdict(report)})
        err.print("Nothing was activated. The version in force stays.")
        return 1
    async with open_deployment(changing=not shadow) as deployment:
        if shadow:
            await _start_shadow(deployment, loaded.serving(name), actors.command_line(by), model_calls, as_json=json)
        else:
            await deployment.versions.activate(loaded.serving(name), actor=actors.command_line(by))
            await announce(deployment, name, as_json=json)
    return 0


async def rollback(*, name: Name = DEFAULT_NAME, by: By = None, json: AsJson = False) -> int:
    """Return to the version that was in force before this one. Repeat it to go further back."""
    async with open_deployment(changing=True) as deployment:
        await deployment.versions.roll_back(name, actor=actors.command_line(by))
        await announce(deployment, name, as_json=json)
    return 0


async def retire(*, name: Name, by: By = None, json: AsJson = False) -> int:
    """Take a team out of force. Its running tasks finish, new ones are invalid, and `rollback` brings it back."""
    async with open_deployment() as deployment:
        await deployment.versions.retire(name, actor=actors.command_line(by))
        await announce(deployment, name, as_json=json)
        await _warn_of_leftovers(deployment.log, deployment.versions)
    return 0


async def drop_rows(input: str, /, *, name: Name = DEFAULT_NAME, by: By = None, json: AsJson = False) -> int:
    """End the facts that came from an input which the team no longer has, for every tenant.

    Parameters
    ----------
    input
        The input's former name.
    """
    digest = input_digest(name, input)
    async with open_deployment() as deployment:
        if digest in leftovers.memory_inputs(await _teams_in_force(deployment.versions)):
            raise CannotStart(f"The team {name} still has the input {input}. Activate a version without it first.")
        if not (dropped := await leftovers.drop_rows(deployment.log, digest, actor=actors.command_line(by))):
            raise CannotStart(f"No row from an input {input} of the team {name} is in force.")
    if json:
        print_json({"team": name, "input": input, "rows": dropped})
    else:
        out.print(plain(f"Rows of {input} that are no longer in force: {dropped:,}.", "bold"))
    return 0


async def list_versions(*, json: AsJson = False) -> int:
    """List the activations of every team in force, the default team first and newest first."""
    async with open_deployment() as deployment:
        histories = [await deployment.versions.history(name) for name in await deployment.versions.names()]
        shadows = await deployment.shadows.summaries()
    _show_histories(histories, as_json=json)
    for name, shadow in () if json else shadows.items():
        out.print(plain(f"Version {shadow.version} shadows {name}. See `veche team shadow{name_option(name)}`."))
    return 0


async def history(*, name: Name = DEFAULT_NAME, json: AsJson = False) -> int:
    """List one team's activations and who made them, newest first. The team may have been retired."""
    async with open_deployment() as deployment:
        if not (found := await deployment.versions.history(name)):
            await deployment.versions.require(name)
    _show_histories([found], as_json=json)
    return 0


async def announce(deployment: Deployment, name: str, *, as_json: bool) -> None:
    (latest,) = await deployment.versions.history(name, most=1)
    if as_json:
        print_json(_as_record(latest))
    elif latest.cause == "retirement":
        out.print(plain(f"The team {name} is retired. `veche team rollback --name {name}` brings it back.", "bold"))
    else:
        role = "" if name == DEFAULT_NAME else f" as the team {name}"
        out.print(plain(f"{latest.name} (version {latest.version}) is now in force{role}.", "bold"), soft_wrap=True)


def name_option(name: str) -> str:
    return "" if name == DEFAULT_NAME else f" --name {name}"


async def _start_shadow(deployment: Deployment, team: Team, actor: str, model_calls: bool, *, as_json: bool) -> None:
    name = team.served_as
    await deployment.versions.require(name)
    if any((each.team, each.version) == (name, team.version) for each in await deployment.versions.in_force()):
        raise CannotStart(f"Version {team.version} is already in force, so a shadow of it would show nothing.")
    await deployment.versions.store(team)
    await deployment.shadows.start(team, actor=actor, model_calls=model_calls)
    if as_json:
        print_json({"team": name} | to_dict((await deployment.shadows.summaries())[name]))
    else:
        out.print(plain(f"{team.name} (version {team.version}) now shadows the team {name}.", "bold"), soft_wrap=True)
        out.print(f"`veche team shadow{name_option(name)}` shows where it decides new tasks otherwise.", soft_wrap=True)


def _show_histories(histories: list[list[Activation]], *, as_json: bool) -> None:
    if as_json:
        for activations in histories:
            for activation in activations:
                print_json(_as_record(activation))
    elif any(histories):
        table = Table("Team", "Version", "Folder", "By", "When (UTC)", "", box=None, pad_edge=False)
        table.columns[1].no_wrap = True
        for activations in histories:
            for at, each in enumerate(activations):
                how = f"{each.cause}, " if each.cause in ("rollback", "retirement") else ""
                state = "in force" if at == 0 and each.cause != "retirement" else ""
                who, when = plain(how + (each.actor or each.cause)), f"{each.activated_at:%Y-%m-%d %H:%M:%S}"
                table.add_row(each.team, each.version, plain(each.name), who, when, state)
        out.print(table)
    else:
        out.print("No version has been activated.")


def _as_record(activation: Activation) -> dict[str, str]:
    return asdict(activation) | {"activated_at": activation.activated_at.isoformat()}
