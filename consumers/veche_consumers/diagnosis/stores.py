"""Whether PostgreSQL and Qdrant can be used."""

import re

import asyncpg

from veche_consumers.database import GRANT_ADVICE
from veche_consumers.diagnosis.findings import CheckWarning, advice
from veche_consumers.settings import Settings, read
from veche_pipeline.database.embedded import embedded_postgres
from veche_pipeline.database.migrate import missing_migrations
from veche_pipeline.database.pool import Pool, connect
from veche_pipeline.database.rights import unusable_tables
from veche_pipeline.memory.settings import MemorySettings
from veche_schemas.errors import CannotStart

_OLDEST_QDRANT = (1, 19)
_SESSION = """
SELECT split_part(current_setting('server_version'), ' ', 1), ssl, pid FROM pg_stat_ssl WHERE pid = pg_backend_pid()
"""


async def check_postgres(settings: Settings) -> str:
    if settings.postgres is None:
        async with embedded_postgres(settings.data / "postgres") as dsn, connect(dsn):
            return f"embedded, in {settings.data}"
    try:
        async with connect(settings.postgres.get_secret_value()) as pool:
            seen = await _describe(pool)
            if missing := [path.stem for path in await missing_migrations(pool)]:
                raise CheckWarning(f"{seen} lacks the migrations {', '.join(missing)}. Run `veche setup`.")
            closed = await unusable_tables(pool)
    except CannotStart as error:
        if cause := advice(error, trust="PGSSLROOTCERT"):
            raise CannotStart(f"VECHE_POSTGRES: {cause}") from error
        raise
    except asyncpg.InsufficientPrivilegeError as error:
        raise CannotStart(f"VECHE_POSTGRES: {error}. {GRANT_ADVICE}") from error
    except asyncpg.PostgresError as error:
        raise CannotStart(f"VECHE_POSTGRES: {error}") from error
    if closed:
        raise CannotStart(f"VECHE_POSTGRES: this role may not read and write {', '.join(closed)}. {GRANT_ADVICE}")
    return seen


async def _describe(pool: Pool) -> str:
    async with pool.acquire() as connection:
        [(version, encrypted, pid)] = await connection.fetch(_SESSION)
        if pid != connection.get_server_pid():
            return f"PostgreSQL {version} behind a connection pooler"
    return f"PostgreSQL {version} {'with' if encrypted else 'without'} TLS"


async def check_index() -> str:
    settings = read(MemorySettings)
    if settings.qdrant is None:
        return "Qdrant Edge, in each process"
    # These take a second to import.
    from qdrant_client.http.exceptions import ApiException, UnexpectedResponse

    from veche_pipeline.memory.index import server

    client = server.connect(settings)
    try:
        await client.get_collections()
        version = (await client.info()).version
    except UnexpectedResponse as error:
        setting = "VECHE_QDRANT_KEY" if error.status_code in (401, 403) else "VECHE_QDRANT"
        raise CannotStart(f"Qdrant answered HTTP {error.status_code}. Check {setting}.") from error
    except (ApiException, ValueError) as error:
        raise CannotStart(
            f"VECHE_QDRANT: {advice(error) or 'That is not the HTTP port of a Qdrant server.'} "
            "Qdrant's own port is 6333, and the URL must name it."
        ) from error
    finally:
        await client.close()
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < _OLDEST_QDRANT:
        raise CheckWarning(
            f"Qdrant {version} weighs a word by its use in all of a tenant's scopes, so memories rank differently. "
            "Upgrade it to 1.19 or later."
        )
    return f"Qdrant {version}"
