"""A runtime with a scripted model, and short ways to give it tasks, memories and commands."""

import os
import re
import uuid
from contextlib import asynccontextmanager
from dataclasses import dataclass
from unittest.mock import patch

from tests.support.clock import MovableClock
from tests.support.scripted_model import ScriptedModel, scripted_model
from veche_consumers.cli.sandboxing import replayer_of
from veche_consumers.embedded import Runner
from veche_consumers.runtime import Runtime, open_runtime
from veche_consumers.settings import Settings
from veche_pipeline.teams.team import Team
from veche_schemas.json_form import from_dict
from veche_schemas.v1.memory_command_pb2 import MemoryCommand
from veche_schemas.v1.task_command_pb2 import Feedback, TaskCommand


def team_of(config="", **files):
    return Team.from_files("test", {"team.yaml": config.encode(), **files})


def edited(team, file, old, new):
    assert old.encode() in team.files[file]
    return Team.from_files(team.name, {**team.files, file: team.files[file].replace(old.encode(), new.encode())})


def agent_of(call):
    return re.search(r"You are the \w+ '(\w+)'", call.messages[0]["content"])[1]


@dataclass
class Office:
    runtime: Runtime
    model: ScriptedModel
    clock: MovableClock

    async def answer(self, task):
        return await Runner(self.runtime).answer(task)

    async def command(self, tenant="acme", **action):
        command = from_dict({"id": uuid.uuid4().hex, "tenant": tenant, "actor": "test", **action}, MemoryCommand)
        team = await self.runtime.teams.current()
        event = await self.runtime.memory.commands.execute(command, team=team, sent_at=self.clock())
        assert not event.HasField("error"), event.error
        self.clock.advance(seconds=1)
        return event

    async def remember(self, id, text, **fields):
        memory = {"id": id, "kind": "fact", "source": "operator", "text": text} | fields
        return await self.command(add={"memories": [memory]})

    async def memory(self, id):
        return await self.runtime.memory.history.memory("acme", id)

    async def judge(self, task_id, correct, tenant="acme"):
        command = TaskCommand(tenant=tenant, task_id=task_id, feedback=Feedback(correct=correct))
        return await self.runtime.commands.execute(command)

    async def trace(self, task_id, tenant="acme"):
        return await self.runtime.tasks.trace(tenant, task_id)

    async def replay(self, task_id):
        return await replayer_of(self.runtime).replay(await self.trace(task_id))

    async def everything_stored(self):
        """Each table's rows as text, in which bytes show as hexadecimal."""
        pool = self.runtime.pool
        tables = await pool.fetch("SELECT tablename FROM pg_tables WHERE schemaname = current_schema()")
        return {name: sorted(row[0] for row in await pool.fetch(f"SELECT t::text FROM {name} t")) for (name,) in tables}


@asynccontextmanager
async def open_office(dsn, folder, team, script=None, *, with_model=True):
    clock = MovableClock()
    async with scripted_model(script, parts=1) as model:
        endpoint = {"VECHE_MODEL_URL": model.url, "VECHE_MODEL": "scripted"} if with_model else {}
        settings = Settings(postgres=dsn, data=folder)
        with patch.dict(os.environ, endpoint):
            async with open_runtime(settings, team=team, deploy=True, clock=clock) as runtime:
                yield Office(runtime, model, clock)
