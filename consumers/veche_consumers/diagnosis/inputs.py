"""Whether workers will read the teams' inputs, and whether rows have outlived theirs."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from veche_consumers.database import open_database
from veche_consumers.diagnosis.findings import CheckWarning
from veche_consumers.kafka.input_names import kafka_inputs
from veche_consumers.kafka.inputs.allowed import absences, allowed_topics
from veche_consumers.kafka.topics import admin_client
from veche_consumers.settings import DEFAULT_TEAM, Settings
from veche_pipeline.database.pool import Pool
from veche_pipeline.ledger.team_versions import TeamVersions
from veche_pipeline.memory.changes.leftovers import find_leftovers
from veche_pipeline.teams.team import BUNDLED, load_team
from veche_schemas.errors import CannotStart


@asynccontextmanager
async def teams_of_a_worker(settings: Settings) -> AsyncIterator[tuple[Pool, TeamVersions]]:
    """Those in force, with those that the settings name in their place. Nothing is activated."""
    # Without Kafka, so that this does not claim the database for its prefix.
    async with open_database(settings.model_copy(update={"kafka": None})) as pool:
        default = load_team(settings.team or BUNDLED / DEFAULT_TEAM)
        versions = TeamVersions(pool, default, pinned=settings.team is not None)
        for name, folder in settings.teams.items():
            versions.pin(load_team(folder).serving(name))
        yield pool, versions


async def check_inputs(settings: Settings) -> str:
    async with teams_of_a_worker(settings) as (pool, versions), admin_client(settings) as admin:
        teams = await versions.active()
        named = [teams[name] for name in (*settings.teams, *(["default"] if settings.team else ()))]
        allowed = await allowed_topics(settings, pool, versions, as_recorded=True, starting_with=named)
        inputs = kafka_inputs(teams.values())
        problems = absences(inputs, await admin.list_topics()) | allowed.refusals(inputs)
    if problems:
        raise CannotStart("\n".join(f"{name}: {why}" for name, why in problems.items()))
    return ", ".join(f"{name} reads {config.topic}" for name, config in inputs.items()) or "none reads a topic"


async def check_rows(settings: Settings) -> str:
    async with teams_of_a_worker(settings) as (pool, versions):
        if leftovers := await find_leftovers(pool, (await versions.active()).values()):
            raise CheckWarning("\n".join(map(str, leftovers)))
    return "none has outlived its input"
