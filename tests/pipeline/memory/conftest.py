import pytest

from tests.pipeline.memory.world import open_world
from veche_pipeline.models.small.models import SmallModels
from veche_pipeline.models.small.settings import SmallModelSettings


@pytest.fixture
async def world(pool, tmp_path):
    async with open_world(pool, tmp_path) as opened:
        yield opened


@pytest.fixture
async def other(world, tmp_path):
    """A second process on the same database and data folder."""
    async with open_world(world.pool, tmp_path, clock=world.clock) as opened:
        yield opened


@pytest.fixture(scope="session")
def real_models():
    return SmallModels(SmallModelSettings(embedder="english", reranker=True, nli=True))


@pytest.fixture
async def real(pool, tmp_path, real_models):
    """With the real embedder, reranker and NLI model."""
    async with open_world(pool, tmp_path, models=real_models) as opened:
        yield opened
