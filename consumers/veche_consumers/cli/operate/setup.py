"""`veche setup`."""

from veche_consumers.cli.output import AsJson, out, print_json
from veche_consumers.database import open_database
from veche_consumers.kafka.topic_settings import require_producers_times
from veche_consumers.kafka.topics import create_topics, topic_names
from veche_consumers.settings import Settings, read
from veche_pipeline.database.rights import grant_data_rights


async def setup(*, grant: str | None = None, json: AsJson = False) -> int:
    """Create or upgrade the tables, and create the topics that are missing. Safe to repeat.

    Parameters
    ----------
    grant
        A PostgreSQL role for the workers. It gets the rights to use the tables, and none to change them.
    """
    settings = read(Settings)
    async with open_database(settings) as pool:
        if grant is not None:
            await grant_data_rights(pool, grant)
        created = await create_topics(settings) if settings.kafka else []
    if settings.kafka:
        await require_producers_times(settings)
    if json:
        print_json({"created_topics": created})
        return 0
    out.print("The tables are up to date.")
    if grant is not None:
        out.print(f"The role {grant} may read and write them.", markup=False)
    if not settings.kafka:
        out.print("VECHE_KAFKA is not set, so there are no topics to create.")
        return 0
    for name in topic_names(settings):
        out.print(f"{'created' if name in created else 'exists ':8} {name}", style="" if name in created else "dim")
    return 0
