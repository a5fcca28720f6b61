"""`veche setup`."""

from veche_consumers.cli.output import AsJson, out, print_json
from veche_consumers.database import open_database
from veche_consumers.kafka.topic_settings import require_producers_times
from veche_consumers.kafka.topics import create_topics, topic_names
from veche_consumers.settings import Settings, read


async def setup(*, json: AsJson = False) -> int:
    """Create or upgrade the tables, and create the topics that are missing. Safe to repeat."""
    settings = read(Settings)
    async with open_database(settings):
        created = await create_topics(settings) if settings.kafka else []
    if settings.kafka:
        await require_producers_times(settings)
    if json:
        print_json({"created_topics": created})
        return 0
    out.print("The tables are up to date.")
    if not settings.kafka:
        out.print("VECHE_KAFKA is not set, so there are no topics to create.")
        return 0
    for name in topic_names(settings):
        out.print(f"{'created' if name in created else 'exists ':8} {name}", style="" if name in created else "dim")
    return 0
