import json

import pytest

from tests.support.deployment import Deployment
from tests.upgrade.stored import restore_database

# The release's data grows older with every day, and retention must not remove it.
_KEEP_ALL = {"retention_days": 36_500, "topic_retention_days": 36_000}


class Upgraded(Deployment):
    async def printed(self, *words):
        done = await self.command(*words, "--json")
        assert done.returncode == 0, done.stdout + done.stderr
        return [json.loads(line) for line in done.stdout.splitlines()]


@pytest.fixture
async def upgraded(dsn, tmp_path):
    """Today's code on the release's database, without Kafka. Whatever opens it first migrates it."""
    deployment = Upgraded("", dsn, tmp_path, {**_KEEP_ALL})
    await restore_database(dsn)
    yield deployment
    deployment.kill_processes()
