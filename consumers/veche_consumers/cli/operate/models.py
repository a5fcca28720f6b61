"""`veche models`."""

from veche_consumers.cli.output import out
from veche_consumers.settings import read
from veche_pipeline.models.small.models import SmallModels
from veche_pipeline.models.small.settings import SmallModelSettings


async def models() -> int:
    """Download and prepare the small models, so that later commands need no network."""
    settings = read(SmallModelSettings)
    async with SmallModels(settings) as small:
        await small.download()
    out.print(f"The models are ready in {settings.cache}.")
    return 0
