"""What the commands that look through the records share."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Annotated

from cyclopts import Parameter, validators

from veche_consumers.cli.output import err
from veche_consumers.database import open_database
from veche_consumers.settings import Settings, read
from veche_pipeline.access.search.index import SearchIndex
from veche_pipeline.access.search.terms import Kind

Since = Annotated[str, Parameter(help="From this date or time. Without a zone it is in UTC.", show_default=False)]
Until = Annotated[str, Parameter(help="Up to this time, or to the end of this date.", show_default=False)]
Most = Annotated[int, Parameter(validator=validators.Number(gt=0, lte=10_000), help="The most to list.")]


@asynccontextmanager
async def open_index(tenant: str, kind: Kind) -> AsyncIterator[SearchIndex]:
    """Level with the records. That can take a while where no server has kept it so."""
    async with open_database(read(Settings)) as pool:
        index = SearchIndex(pool)
        if not await index.catch_up(tenant, kind):
            err.print("Bringing the search index up to date. If you stop it, it goes on from there.", style="dim")
            while not await index.catch_up(tenant, kind):
                pass
        yield index
