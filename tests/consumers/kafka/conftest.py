import asyncio

import pytest

from tests.support.scripted_model import scripted_model


@pytest.fixture
async def model(monkeypatch):
    """A model for workers started after it. Specialists whose question says "slow" wait for `model.go`."""

    async def script(call):
        if call.role == "specialist" and "slow" in str(call.data):
            await model.go.wait()

    async with scripted_model(script) as model:
        model.go = asyncio.Event()
        monkeypatch.setenv("VECHE_MODEL_URL", model.url)
        monkeypatch.setenv("VECHE_MODEL", "scripted")
        yield model
        model.go.set()
