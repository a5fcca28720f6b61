"""The faults. Each takes the running system, breaks something that the harness started, and returns."""

import asyncio
import random
import shutil
import signal
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from aiokafka.admin import NewPartitions

from tests.faults.database import Database
from tests.faults.index import Index
from tests.faults.model import FickleModel
from tests.support.deployment import Deployment, WorkerProcess, until
from tools.kafka.cluster import Cluster
from veche_consumers.kafka.topics import admin_client, topic_names
from veche_pipeline.teams.team import team_folder

LEASE_SECONDS = 4
SESSION_SECONDS = 6


@dataclass
class Chaos:
    deployment: Deployment
    kafka: Cluster
    database: Database
    model: FickleModel
    index: Index
    chance: random.Random
    # Sends new tasks and waits for their results. A fault that Veche must work through calls it before mending.
    probe: Callable[[], Awaitable[None]]
    workers: list[WorkerProcess] = field(default_factory=list)

    async def add_worker(self):
        self.workers.append(self.deployment.spawn())
        await self.workers[-1].ready()

    async def remove_worker(self):
        assert await self._take_one().end(signal.SIGTERM) == 0

    async def kill_worker(self):
        await self._take_one().end(signal.SIGKILL)
        await self.add_worker()

    async def freeze_worker(self):
        process = self.chance.choice(self.workers).process
        process.send_signal(signal.SIGSTOP)
        await asyncio.sleep(LEASE_SECONDS + SESSION_SECONDS + 2)
        process.send_signal(signal.SIGCONT)

    async def restart_kafka(self):
        await asyncio.to_thread(self.kafka.kill)
        await asyncio.to_thread(self.kafka.start)
        await self._wait_for_replicas()

    async def lose_broker(self):
        broker = self.chance.choice(self.kafka.brokers)
        await asyncio.to_thread(broker.kill)
        await self.probe()
        await asyncio.to_thread(broker.start)
        await self._wait_for_replicas()

    async def add_partitions(self):
        """Two more for every topic, which moves most keys to another partition."""
        settings = self.deployment.settings()
        more = settings.partitions + 2
        async with admin_client(settings) as admin:
            await admin.create_partitions({name: NewPartitions(more) for name in topic_names(settings)})
        self.deployment.options["partitions"] = more
        await self._wait_for_replicas()
        await self.probe()

    async def restart_postgres(self):
        await self.database.restart_primary()

    async def fail_postgres_over(self):
        await asyncio.to_thread(self.database.primary.crash)
        await self._go_on_with_standby()

    async def fail_silent_postgres_over(self):
        """No connection is closed, so the workers must find out by themselves."""
        self.database.primary.freeze()
        await self._go_on_with_standby()

    async def take_model_away(self):
        self.model.away = True
        await asyncio.sleep(4)
        self.model.away = False

    async def take_index_away(self):
        """It comes back empty."""
        self.index.away = True
        await asyncio.sleep(4)
        self.index.lose_everything()
        self.index.away = False

    async def activate_new_team(self):
        folder = shutil.copytree(team_folder("support"), self.deployment.folder / f"team-{self.chance.random()}")
        (folder / "new.swrl").write_text(f"# Version {folder.name}\n")
        command = await self.deployment.command("team", "activate", folder)
        assert command.returncode == 0, command.stderr

    async def _go_on_with_standby(self):
        await self.database.promote_standby()
        await self.probe()
        await self.database.renew_standby()

    async def _wait_for_replicas(self):
        """Or the next fault would take the only broker that has everything."""

        async def all_in_sync():
            async with admin_client(self.deployment.settings()) as admin:
                partitions = [each for topic in await admin.describe_topics() for each in topic["partitions"]]
            return partitions and all(len(each["isr"]) == len(self.kafka.brokers) for each in partitions)

        await until(all_in_sync, 180)

    def _take_one(self):
        return self.workers.pop(self.chance.randrange(len(self.workers)))


def schedule(chance, rounds, kinds=None):
    """Every fault once a round, or those named in `kinds`, in a seeded order. A worker is removed after one is added."""
    for _ in range(rounds):
        faults = [
            [Chaos.kill_worker],
            [Chaos.freeze_worker],
            [Chaos.add_worker, Chaos.remove_worker],
            [Chaos.restart_kafka],
            [Chaos.lose_broker],
            [Chaos.add_partitions],
            [Chaos.restart_postgres],
            [Chaos.fail_postgres_over],
            [Chaos.fail_silent_postgres_over],
            [Chaos.take_model_away],
            [Chaos.take_index_away],
            [Chaos.activate_new_team],
        ]
        for group in chance.sample(faults, len(faults)):
            if not kinds or any(fault.__name__ in kinds for fault in group):
                yield from group
