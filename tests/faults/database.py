"""A primary with a synchronous standby, and what a failover manager would do with them."""

import asyncio
import shutil
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.support.standby import Postgres
from veche_pipeline.database import keeper
from veche_pipeline.database.migrate import migrate
from veche_pipeline.database.pool import connect

_SETTINGS = {"track_commit_timestamp": "on", "wal_keep_size": "1GB", "max_connections": 200}
# For this long, the only server that answers is a standby.
_UNDECIDED_SECONDS = 2


@dataclass
class Database:
    primary: Postgres
    standby: Postgres

    @property
    def url(self):
        hosts = ",".join(f"127.0.0.1:{port}" for port in sorted([self.primary.port, self.standby.port]))
        return f"postgresql://{keeper.ROLE}@{hosts}/postgres?sslmode=disable&target_session_attrs=read-write"

    async def restart_primary(self):
        await asyncio.to_thread(self.primary.crash)
        await _start(self.primary)

    async def promote_standby(self):
        """The primary must have crashed or be frozen."""
        await asyncio.sleep(_UNDECIDED_SECONDS)
        await asyncio.to_thread(self.standby.promote)
        self.primary, self.standby = self.standby, self.primary

    async def renew_standby(self):
        """Makes the other server a fresh copy of the primary. From then on, every commit waits for it."""
        await asyncio.to_thread(self.standby.crash)
        await asyncio.to_thread(shutil.rmtree, self.standby.folder)
        await asyncio.to_thread(self.standby.copy, self.primary)
        await _start(self.standby)
        await asyncio.to_thread(self.primary.wait_for_synchronous_standby)


async def _start(server):
    server.launch()
    await asyncio.to_thread(server.wait_until_ready)


@asynccontextmanager
async def replicated_database(folder, *, ledger=True):
    """Yields it migrated, with a pool of connections."""
    database = Database(*(Postgres(folder / name, **_SETTINGS) for name in ("first", "second")))
    try:
        await _start(database.primary.create())
        await database.renew_standby()
        async with connect(database.url) as pool:
            await migrate(pool)
            if not ledger:
                await pool.execute(Path(__file__).with_name("without_ledger.sql").read_text())
            yield database, pool
    finally:
        database.primary.crash()
        database.standby.crash()
