"""Opens the database alone. A command that needs no more starts sooner without the runtime's roles and models."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

import asyncpg

from veche_consumers.settings import Settings
from veche_pipeline.core.outages import is_outage
from veche_pipeline.database.embedded import embedded_postgres
from veche_pipeline.database.migrate import migrate
from veche_pipeline.database.pool import Pool, connect
from veche_pipeline.ledger.deployment import claim_database
from veche_schemas.errors import CannotStart, Unavailable

GRANT_ADVICE = "Run `veche setup --grant ROLE` as the database's owner, naming this role."


@asynccontextmanager
async def open_database(settings: Settings) -> AsyncIterator[Pool]:
    """Connections to PostgreSQL, configured or embedded, with its schema up to date."""
    async with AsyncExitStack() as stack:
        if settings.postgres:
            dsn = settings.postgres.get_secret_value()
        else:
            dsn = await stack.enter_async_context(embedded_postgres(settings.data / "postgres"))
        pool = await stack.enter_async_context(connect(dsn, connections=settings.postgres_connections))
        await _bring_up_to_date(pool)
        if settings.kafka:
            await claim_database(pool, settings.prefix)
        try:
            yield pool
        except (asyncpg.PostgresError, asyncpg.InterfaceError) as error:
            if isinstance(error, asyncpg.InsufficientPrivilegeError):
                raise CannotStart(f"VECHE_POSTGRES: {error}. {GRANT_ADVICE}") from error
            if is_outage(error):
                raise Unavailable(f"PostgreSQL went away, so try again: {error}") from error
            raise


async def _bring_up_to_date(pool: Pool) -> None:
    try:
        await migrate(pool)
    except asyncpg.InsufficientPrivilegeError as error:
        raise CannotStart(
            f"VECHE_POSTGRES: the tables are missing, out of date or closed to this role: {error}. {GRANT_ADVICE}"
        ) from error
    except asyncpg.PostgresError as error:
        raise CannotStart(f"VECHE_POSTGRES: cannot create or upgrade the tables: {error}") from error
