"""Whether PostgreSQL and Qdrant can be used."""

import asyncpg

from veche_consumers.diagnosis.findings import CheckWarning, advice
from veche_consumers.settings import Settings, read
from veche_pipeline.database.embedded import embedded_postgres
from veche_pipeline.database.migrate import MIGRATIONS
from veche_pipeline.database.pool import connect
from veche_pipeline.memory.settings import MemorySettings
from veche_schemas.errors import CannotStart

_SESSION = """
SELECT split_part(current_setting('server_version'), ' ', 1), ssl, pg_is_in_recovery(),
       to_regclass('migrations') IS NOT NULL
FROM pg_stat_ssl WHERE pid = pg_backend_pid()
"""


async def check_postgres(settings: Settings) -> str:
    if settings.postgres is None:
        async with embedded_postgres(settings.data / "postgres") as dsn, connect(dsn):
            return f"embedded, in {settings.data}"
    try:
        async with connect(settings.postgres.get_secret_value()) as pool:
            [(version, encrypted, standby, migrated)] = await pool.fetch(_SESSION)
            applied = {row["name"] for row in await pool.fetch("SELECT name FROM migrations")} if migrated else set()
    except CannotStart as error:
        if cause := advice(error, trust="PGSSLROOTCERT"):
            raise CannotStart(f"VECHE_POSTGRES: {cause}") from error
        raise
    except asyncpg.PostgresError as error:
        raise CannotStart(f"VECHE_POSTGRES: {error}") from error
    seen = f"PostgreSQL {version} {'with' if encrypted else 'without'} TLS"
    if standby:
        raise CannotStart(f"{seen} is a read-only standby. Point VECHE_POSTGRES at the primary.")
    if missing := [path.stem for path in MIGRATIONS if path.stem not in applied]:
        raise CheckWarning(f"{seen} lacks the migrations {', '.join(missing)}. Run `veche setup`.")
    return seen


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
    except UnexpectedResponse as error:
        setting = "VECHE_QDRANT_KEY" if error.status_code in (401, 403) else "VECHE_QDRANT"
        raise CannotStart(f"Qdrant answered HTTP {error.status_code}. Check {setting}.") from error
    except (ApiException, ValueError) as error:
        raise CannotStart(
            f"VECHE_QDRANT: {advice(error) or 'That is not the HTTP port of a Qdrant server.'}"
        ) from error
    finally:
        await client.close()
    return "a Qdrant server"
