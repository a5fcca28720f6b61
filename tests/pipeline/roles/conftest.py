import asyncio
from contextlib import AsyncExitStack

import pytest

from tests.pipeline.roles.bench import Bench, words_only_bench
from tests.support.postgres import create_database
from tests.support.scripted_model import scripted_model
from veche_consumers.runtime import open_runtime
from veche_consumers.settings import Settings
from veche_pipeline.models.chat.endpoints import ChatSettings, open_chat
from veche_pipeline.models.small.models import SmallModels
from veche_pipeline.teams.team import Team


@pytest.fixture(scope="session")
def small_models():
    return SmallModels()


@pytest.fixture(scope="session")
def bench_dsn(postgres_server):
    """The sandbox stores nothing, so these tests share one database."""
    with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
        return runner.run(create_database(postgres_server))


@pytest.fixture
async def words_only(bench_dsn, tmp_path):
    async with words_only_bench(postgres=bench_dsn, data=tmp_path) as bench:
        yield bench


@pytest.fixture
async def bench(small_models, bench_dsn, tmp_path):
    """Each keyword that names a role scripts its model: with a reply, or with a function from the call to one."""
    async with AsyncExitStack() as stack:
        runtime = await stack.enter_async_context(open_runtime(Settings(postgres=bench_dsn, data=tmp_path)))

        async def make(config="", *, files=None, **replies):
            team = Team.from_files(
                "test", {name: text.encode() for name, text in {"team.yaml": config, **(files or {})}.items()}
            )
            if not replies:
                return Bench(runtime, small_models, team)

            def script(call):
                reply = replies.get(call.role)
                return reply(call) if callable(reply) else reply

            model = await stack.enter_async_context(scripted_model(script, parts=1))
            chat = await stack.enter_async_context(open_chat(ChatSettings(model_url=model.url, model="scripted")))
            return Bench(runtime, small_models, team, chat)

        yield make
