import pytest

from tests.pipeline.memory.changes.table import Table


@pytest.fixture
def table(world):
    opened = Table(world)
    opened.use()
    return opened
