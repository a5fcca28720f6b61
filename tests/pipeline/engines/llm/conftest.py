from contextlib import AsyncExitStack
from dataclasses import dataclass, field

import pytest

from tests.support.scripted_model import ScriptedModel, scripted_model
from veche_pipeline.engines.llm.engine import LlmEngine
from veche_pipeline.models.chat.endpoints import ChatSettings, open_chat
from veche_pipeline.steps.step import Services, Step
from veche_pipeline.teams.team import Team
from veche_schemas.v1.envelope_pb2 import Assignment, Brief, Envelope
from veche_schemas.v1.result_pb2 import Usage
from veche_schemas.v1.task_pb2 import Document, Task

QUESTION = "When does the depot open?"


@dataclass
class Notebook:
    entries: dict = field(default_factory=dict)

    async def once(self, key, produce):
        if key not in self.entries:
            self.entries[key] = await produce()
        return self.entries[key]

    def read(self, memory_ids):
        pass


@dataclass
class LlmAgent:
    """One agent and its model, with no database behind them."""

    model: ScriptedModel
    team: Team
    services: Services
    usage: Usage = field(default_factory=Usage)

    def step(self, text="The depot opens at six.", *, journal=None, memories=()):
        task = Task(id="t1", tenant="acme", user="ana", question=QUESTION, documents=[Document(id="d1", text=text)])
        brief = Brief(task=task, memories=memories)
        return Step(Envelope(part=1), brief, (), self.team, self.services, journal or Notebook(), self.usage)

    def engine(self, role):
        return LlmEngine(self.team.config.agents_of(role)[0])

    async def investigate(self, step=None):
        return await self.engine("specialist").investigate(step or self.step(), Assignment(question=QUESTION))


@pytest.fixture
async def llm_agent():
    async with AsyncExitStack() as stack:

        async def make(script=None, *, config="", tools=None, **settings):
            model = await stack.enter_async_context(scripted_model(script))
            chat = await stack.enter_async_context(
                open_chat(ChatSettings(**{"model_url": model.url, "model": "small"} | settings))
            )
            files = {"team.yaml": config.encode()} | ({"tools.py": tools.encode()} if tools else {})
            return LlmAgent(model, Team.from_files("test", files), Services(None, None, chat))

        yield make
