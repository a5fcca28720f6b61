from contextlib import AsyncExitStack

import pytest

from tests.pipeline.roles.bench import Bench
from tests.support.scripted_model import scripted_model
from veche_pipeline.models.chat.endpoints import ChatSettings, open_chat
from veche_pipeline.models.small.models import SmallModels
from veche_pipeline.teams.team import Team


@pytest.fixture(scope="session")
def small_models():
    return SmallModels()


@pytest.fixture
async def bench(small_models):
    """Each keyword that names a role scripts its model: with a reply, or with a function from the call to one."""
    async with AsyncExitStack() as stack:

        async def make(config="", *, files=None, **replies):
            team = Team.from_files(
                "test", {name: text.encode() for name, text in {"team.yaml": config, **(files or {})}.items()}
            )
            if not replies:
                return Bench(small_models, team)

            def script(call):
                reply = replies.get(call.role)
                return reply(call) if callable(reply) else reply

            model = await stack.enter_async_context(scripted_model(script, parts=1))
            chat = await stack.enter_async_context(open_chat(ChatSettings(model_url=model.url, model="scripted")))
            return Bench(small_models, team, chat)

        yield make
