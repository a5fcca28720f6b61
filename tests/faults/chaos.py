"""The faults. Each takes the running system, breaks something that the harness started, and returns."""

import asyncio
import random
import shutil
import signal
import time
from contextlib import suppress
from dataclasses import dataclass, field

from aiokafka import AIOKafkaProducer
from aiokafka.admin import NewPartitions
from aiokafka.errors import KafkaError

from tests.faults import orders, traffic
from tests.faults.database import Database
from tests.faults.index import Index
from tests.faults.model import FickleModel
from tests.faults.neighbours import careless_messages
from tests.faults.probing import Probes
from tests.faults.progress import groups_are_whole
from tests.faults.repeats import Freeze
from tests.faults.workload import FLOODING, Workload
from tests.support.deployment import Deployment, WorkerProcess, until
from tools.kafka.cluster import Cluster
from veche_consumers.kafka.topics import admin_client, topic_names
from veche_pipeline.teams.team import team_folder
from veche_schemas.errors import CannotStart
from veche_schemas.producer import send

LEASE_SECONDS = 4
SESSION_SECONDS = 6

_LARGEST_FLOOD = 4000


@dataclass
class Chaos:
    deployment: Deployment
    kafka: Cluster
    database: Database
    model: FickleModel
    index: Index
    load: Workload
    producer: AIOKafkaProducer
    chance: random.Random
    # Sends new tasks and waits for their results. A fault that Veche must work through calls it before mending.
    probe: Probes
    flood: int  # How many rules tasks a flood has. It has a quarter as many questions.
    workers: list[WorkerProcess] = field(default_factory=list)
    freezes: list[Freeze] = field(default_factory=list)

    async def wait_for_recovery(self):
        """An outage lasts until the groups have settled and new tasks have come through."""
        await _until_kafka_says(lambda: groups_are_whole(self.deployment, len(self.workers)))
        await self.probe()

    async def add_worker(self):
        """Its key is its log's name, by which the model tells the workers apart."""
        self.workers.append(self.deployment.spawn(model_key=f"worker-{len(self.deployment.processes)}"))
        await self.workers[-1].ready()

    async def remove_worker(self):
        assert await self._take_one().end(signal.SIGTERM) == 0

    async def kill_worker(self):
        await self._take_one().end(signal.SIGKILL)
        await self.add_worker()

    async def freeze_worker(self):
        worker = self.chance.choice(self.workers)
        worker.process.send_signal(signal.SIGSTOP)
        await asyncio.sleep(LEASE_SECONDS + SESSION_SECONDS + 2)
        self.freezes.append(Freeze(worker.log.stem, ended_at=time.time()))
        worker.process.send_signal(signal.SIGCONT)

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
            names = *topic_names(settings), *orders.TOPICS
            await admin.create_partitions({name: NewPartitions(more) for name in names})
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
        self.model.refuses_with = 503
        await asyncio.sleep(4)
        self.model.refuses_with = None

    async def take_index_away(self):
        """It comes back empty."""
        self.index.away = True
        await asyncio.sleep(4)
        self.index.lose_everything()
        self.index.away = False

    async def activate_new_teams(self):
        for source, naming in ((team_folder("support"), ()), (orders.FOLDER, ("--name", orders.TEAM))):
            folder = shutil.copytree(source, self.deployment.folder / f"team-{self.chance.random()}")
            (folder / "new.swrl").write_text(f"# Version {folder.name}\n")
            command = await self.deployment.command("team", "activate", folder, *naming)
            assert command.returncode == 0, command.stderr

    async def flood_with_rules_tasks(self):
        await self._flood(traffic.rules, min(self.flood, _LARGEST_FLOOD))

    async def flood_with_questions(self):
        """The model answers 429 at first, so the questions pile up."""
        self.model.refuses_with = 429
        flooding = asyncio.create_task(self._flood(traffic.single, min(self.flood, _LARGEST_FLOOD) // 4))
        await asyncio.sleep(6)
        self.model.refuses_with = None
        await flooding

    async def send_careless_messages(self):
        await send(self.producer, *careless_messages(self.load))
        await self.probe()

    async def _flood(self, make, count):
        """Sends them all at once, and returns when they have ended. The checker counts any that do not."""
        messages = self.load.some(count, make, FLOODING)
        await send(self.producer, *messages)
        with suppress(TimeoutError):
            await asyncio.wait_for(self.probe.wait_for(FLOODING, [each.key.decode() for each in messages]), 300)

    async def _go_on_with_standby(self):
        await self.database.promote_standby()
        await self.probe()
        await self.database.renew_standby()

    async def _wait_for_replicas(self):
        """Or the next fault would take the only broker that has everything."""

        async def all_in_sync():
            async with admin_client(self.deployment.settings()) as admin:
                partitions = [each for topic in await admin.describe_topics() for each in topic["partitions"]]
            return partitions and all(
                len(each["isr"]) == len(self.kafka.brokers) and each["leader"] == each["replicas"][0]
                for each in partitions
            )

        await _until_kafka_says(all_in_sync)

    def _take_one(self):
        return self.workers.pop(self.chance.randrange(len(self.workers)))


# A rules task needs neither the model nor the index, and must not notice its neighbours.
NO_OUTAGE = (
    Chaos.take_model_away,
    Chaos.take_index_away,
    Chaos.activate_new_teams,
    Chaos.flood_with_rules_tasks,
    Chaos.flood_with_questions,
    Chaos.send_careless_messages,
)


async def _until_kafka_says(ask):
    async def ask_then_pause():
        with suppress(KafkaError, CannotStart):
            if await ask():
                return True
        return await asyncio.sleep(0.5)

    await until(ask_then_pause, 180)


def schedule(chance, rounds, kinds=None):
    """Every fault once a round, or those in `kinds`, in a seeded order. A worker is removed after one is added."""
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
            *([fault] for fault in NO_OUTAGE),
        ]
        for group in chance.sample(faults, len(faults)):
            if not kinds or any(fault.__name__ in kinds for fault in group):
                yield from group
