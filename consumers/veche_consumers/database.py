"""Opens the database alone. A command that needs no more starts sooner without the runtime's roles and models."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

import asyncpg

from veche_consumers.settings import Settings
from veche_pipeline.database.embedded import embedded_postgres
from veche_pipeline.database.migrate import migrate
from veche_pipeline.database.pool import Pool, connect
from veche_pipeline.ledger.deployment import claim_database
from veche_schemas.errors import CannotStart


@asynccontextmanager
async def open_database(settings: Settings) -> AsyncIterator[Pool]:
    """Connections to PostgreSQL, configured or embedded, with its schema up to date."""
    async with AsyncExitStack() as stack:
        if settings.postgres:
            dsn = settings.postgres.get_secret_value()
        else:
            dsn = await stack.enter_async_context(embedded_postgres(settings.data / "postgres"))
        pool = await stack.enter_async_context(connect(dsn, connections=settings.postgres_connections))
        try:
            await migrate(pool)
        except asyncpg.PostgresError as error:
            raise CannotStart(f"VECHE_POSTGRES: cannot create or upgrade the tables: {error}") from error
        if settings.kafka:
            await claim_database(pool, settings.prefix)
        yield pool
