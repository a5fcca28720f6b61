"""What `--team` means: the name of a team in force, or a folder or bundled team to use in this process alone."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from veche_consumers.runtime import Runtime, open_runtime
from veche_pipeline.core.names import DEFAULT_NAME
from veche_pipeline.ledger.team_versions import TeamVersions
from veche_pipeline.teams.team import BUNDLED, Team, load_team, team_folder
from veche_schemas.errors import CannotStart


@asynccontextmanager
async def open_for_team(given: str | None) -> AsyncIterator[tuple[Runtime, Team]]:
    """Without `given`, the default team. A folder stands in for the team that has its name or its very files."""
    try:
        folder, fault = team_folder(given) if given else None, ""
    except CannotStart as error:
        folder, fault = None, str(error)
    loaded = load_team(folder) if folder else None
    async with open_runtime(team=loaded) as runtime:
        teams = runtime.teams
        if fault and given not in (names := await teams.names()):
            raise CannotStart(f"{fault} The teams in force are: {', '.join(names)}.")
        if loaded and (name := await _stands_in_for(loaded, teams)) != DEFAULT_NAME:
            teams.unpin(DEFAULT_NAME)
            # A bundled team's name may also be that of a team in force, and then it means the latter.
            if folder != BUNDLED / name:
                teams.pin(await teams.as_team(loaded, name))
            yield runtime, await teams.current(name)
        else:
            yield runtime, await teams.current("" if loaded else given or "")


async def _stands_in_for(loaded: Team, teams: TeamVersions) -> str:
    in_force = await teams.in_force()
    by_name = (each.team for each in in_force if each.team == loaded.name)
    by_files = (each.team for each in in_force if each.version == loaded.version)
    return next(by_name, None) or next(by_files, DEFAULT_NAME)
