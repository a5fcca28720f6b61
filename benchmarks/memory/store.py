"""Memory on a new embedded database."""

import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from veche_pipeline.database.embedded import embedded_postgres
from veche_pipeline.database.migrate import migrate
from veche_pipeline.database.pool import connect
from veche_pipeline.memory.parts import MemoryParts, open_memory
from veche_pipeline.memory.settings import MemorySettings
from veche_pipeline.models.small.models import SmallModels
from veche_pipeline.teams.team import Team

TEAM = Team.from_files("plain", {})


@asynccontextmanager
async def new_store(models: SmallModels) -> AsyncIterator[MemoryParts]:
    with tempfile.TemporaryDirectory(prefix="veche-memory-") as folder:
        data = Path(folder)
        async with embedded_postgres(data / "postgres") as dsn, connect(dsn) as pool:
            await migrate(pool)
            async with open_memory(pool, models, MemorySettings(), data=data) as memory:
                yield memory
