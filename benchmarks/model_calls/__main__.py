"""The processor time of one model call, beside the official client and the bare HTTP exchange."""

import asyncio
import json
import sys
import time
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

import aiohttp
import openai
import uvloop

from veche_pipeline.engines.llm import material
from veche_pipeline.engines.llm.engine import LlmEngine
from veche_pipeline.engines.llm.prompts import briefing_of
from veche_pipeline.models.chat.endpoints import ChatSettings, open_chat
from veche_pipeline.steps.step import Services, Step
from veche_pipeline.teams.team import Team
from veche_schemas.v1.envelope_pb2 import Assignment, Brief, Envelope
from veche_schemas.v1.memory_pb2 import KIND_FACT, Memory
from veche_schemas.v1.result_pb2 import Usage
from veche_schemas.v1.task_pb2 import Task

AT_ONCE, ROUNDS, REPEATS = 100, 5, 5
QUESTION = "When does depot 3 open?"


class Unrecorded:
    """Leaves Postgres out of the measure."""

    async def once(self, key: str, produce: Callable[[], Awaitable[bytes]]) -> bytes:
        return await produce()

    def read(self, memory_ids: Sequence[str]) -> None:
        pass


async def milliseconds(call: Callable[[], Awaitable[object]]) -> float:
    started = time.process_time()
    for _ in range(ROUNDS):
        await asyncio.gather(*(call() for _ in range(AT_ONCE)))
    return 1000 * (time.process_time() - started) / (ROUNDS * AT_ONCE)


async def measure(url: str) -> None:
    team, assignment = Team.from_files("plain", {}), Assignment(question=QUESTION)
    agent = team.config.roster["specialist"]
    texts = [f"Depot {n} opens at {n} on weekdays, and takes pallets at gate {n + 4}." for n in range(10)]
    memories = [
        Memory(id=f"m{n}", kind=KIND_FACT, text=text, observed_at={"seconds": 1}) for n, text in enumerate(texts)
    ]
    brief = Brief(task=Task(tenant="acme", question=QUESTION), memories=memories)
    async with (
        open_chat(ChatSettings.model_validate({"model_url": url, "model": "scripted"})) as chat,
        openai.AsyncOpenAI(base_url=url, api_key="none", http_client=openai.DefaultAioHttpClient()) as client,
        aiohttp.ClientSession() as session,
    ):
        unused: Any = None
        step = Step(Envelope(), brief, (), team, Services(unused, unused, chat), Unrecorded(), Usage())
        briefing, data = briefing_of(team, agent), await material.for_specialist(step, agent, assignment)
        request: dict[str, Any] = {
            "messages": [
                {"role": "system", "content": briefing.instructions},
                {"role": "user", "content": json.dumps(data)},
            ],
            "response_format": {"type": "json_schema", "json_schema": vars(briefing.schema)},
        }

        async def post() -> object:
            async with session.post(f"{url}/chat/completions", json=request) as response:
                return await response.json()

        contenders: dict[str, Callable[[], Awaitable[object]]] = {
            "Veche, from the prompt to a checked finding": lambda: LlmEngine(agent).investigate(step, assignment),
            "chat.completions.create alone": lambda: client.chat.completions.create(model="scripted", **request),
            "aiohttp alone": post,
        }
        runs = [{name: await milliseconds(call) for name, call in contenders.items()} for _ in range(REPEATS)]
    for name in contenders:
        print(f"{name}: {min(run[name] for run in runs):.2f} CPU-ms a call")


async def main() -> None:
    command = sys.executable, "-m", "tests.support.scripted_model"
    server = await asyncio.create_subprocess_exec(*command, stdout=asyncio.subprocess.PIPE)
    assert server.stdout
    try:
        await measure((await server.stdout.readline()).decode().strip())
    finally:
        server.terminate()
        await server.wait()


if __name__ == "__main__":
    uvloop.run(main())
