"""Memory on a new embedded database."""

import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from veche_pipeline.database.embedded import embedded_postgres
from veche_pipeline.database.migrate import migrate
from veche_pipeline.database.pool import connect
from veche_pipeline.memory.memories import Memories, MemorySettings, open_memories
from veche_pipeline.models.small.models import SmallModels
from veche_pipeline.teams.team import Team

TEAM = Team.from_files("plain", {})


@asynccontextmanager
async def new_store(models: SmallModels) -> AsyncIterator[Memories]:
    with tempfile.TemporaryDirectory(prefix="veche-memory-") as folder:
        data = Path(folder)
        async with embedded_postgres(data / "postgres") as dsn, connect(dsn) as pool:
            await migrate(pool)
            async with open_memories(pool, models, MemorySettings(), data=data) as memories:
                yield memories
