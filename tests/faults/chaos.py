"""The faults. Each takes the running system, breaks something that the harness started, and returns."""

import asyncio
import os
import random
import shutil
import signal
from dataclasses import dataclass, field
from pathlib import Path

from tests.faults.index import Index
from tests.faults.model import FickleModel
from tests.support.deployment import Deployment, WorkerProcess
from tools.kafka.broker import Broker
from veche_pipeline.database import keeper
from veche_pipeline.teams.team import team_folder

LEASE_SECONDS = 4
SESSION_SECONDS = 6


@dataclass
class Chaos:
    deployment: Deployment
    broker: Broker
    postgres: Path
    model: FickleModel
    index: Index
    chance: random.Random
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

    async def restart_broker(self):
        await asyncio.to_thread(self.broker.kill)
        await asyncio.to_thread(self.broker.start)

    async def restart_postgres(self):
        """SIGQUIT is a crash, with recovery from the log. The embedded server's keeper starts it again."""
        os.kill(int((self.postgres / keeper.CLUSTER / "postmaster.pid").read_text().split()[0]), signal.SIGQUIT)
        await asyncio.sleep(2)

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

    def _take_one(self):
        return self.workers.pop(self.chance.randrange(len(self.workers)))


def schedule(chance, rounds):
    """Every fault once a round, in a seeded order. A worker is removed only after one was added."""
    for _ in range(rounds):
        faults = [
            [Chaos.kill_worker],
            [Chaos.freeze_worker],
            [Chaos.add_worker, Chaos.remove_worker],
            [Chaos.restart_broker],
            [Chaos.restart_postgres],
            [Chaos.take_model_away],
            [Chaos.take_index_away],
            [Chaos.activate_new_team],
        ]
        for group in chance.sample(faults, len(faults)):
            yield from group
