"""What only shows over HTTP, on a stand-in that refuses as a Qdrant server does."""

import asyncio

import numpy as np
import pytest

from tests.faults.index import stand_in_index
from tests.pipeline.memory.world import open_world
from veche_pipeline.memory.index import server
from veche_pipeline.memory.index.contract import BEYOND, Point
from veche_pipeline.memory.settings import MemorySettings
from veche_pipeline.memory.store.rows import Place
from veche_schemas.errors import CannotStart, Failure, Unavailable

SCOPES = [letter * 32 for letter in "abcd"]


@pytest.fixture
async def qdrant():
    async with stand_in_index() as stand_in:
        yield stand_in


@pytest.fixture
async def open_index(qdrant):
    opened = []

    def open_one(dimensions=4):
        opened.append(server.ServerIndex(server.connect(MemorySettings(qdrant=qdrant.url)), "test", dimensions))
        return opened[-1]

    yield open_one
    for index in opened:
        await index.close()


async def test_a_process_does_not_race_itself_to_create_the_collection(qdrant, open_index):
    assert await asyncio.gather(*map(open_index().revision, SCOPES)) == [0] * 4
    assert qdrant.conflicts == 0


async def test_processes_that_race_to_create_the_collection_all_go_on(qdrant, open_index, monkeypatch):
    both_looked = asyncio.Barrier(2)
    create = server.ServerIndex._create_collection

    async def together(index):
        await both_looked.wait()
        await create(index)

    monkeypatch.setattr(server.ServerIndex, "_create_collection", together)
    assert await asyncio.gather(*(open_index().revision(scope) for scope in SCOPES[:2])) == [0, 0]
    assert qdrant.conflicts == 1


@pytest.mark.parametrize(
    ("status", "raised"),
    [(400, Failure), (422, Failure), (403, CannotStart), (408, Unavailable), (500, Unavailable), (507, Unavailable)],
)
async def test_a_refusal_keeps_its_explanation_and_only_a_passing_one_is_an_outage(qdrant, open_index, status, raised):
    qdrant.refuses_writes = status, "Strict mode forbids this."
    with pytest.raises(raised, match=f"HTTP {status}: Strict mode forbids this"):
        await open_index().apply(SCOPES[0], 1, [], [])


async def test_wide_vectors_go_in_requests_that_a_server_takes(open_index):
    index, vectors = open_index(4096), np.random.default_rng(1).normal(size=(500, 4096)).astype(np.float32) / 64
    points = [Point(Place(1, n), vector, {n: 1.0}, SCOPES[0], 2, 3, BEYOND, 0) for n, vector in enumerate(vectors)]
    await index.apply(SCOPES[0], 7, points, [])
    assert (await index.revision(SCOPES[0]), await index.holds([each.place for each in points])) == (7, 500)


async def test_an_erasure_that_the_server_refuses_stays_owed(qdrant, pool, tmp_path):
    async with open_world(pool, tmp_path, qdrant=qdrant.url) as world:
        await world.add("a", "Crate 2 holds quinces.", user="ana")
        await world.selected("quinces", user="ana")
        qdrant.refuses_writes = 400, "Strict mode forbids this."
        with pytest.raises(Unavailable, match=r"incomplete.*Strict mode"):
            await world.do(erase={"user": "ana"})
        qdrant.refuses_writes = None
        assert "index" in (await world.do(erase={"user": "ana"})).erasure.checked


@pytest.mark.parametrize("url", ["https://qdrant.invalid", "http://qdrant.invalid", "http://qdrant.invalid:6333"])
async def test_the_url_s_port_is_the_one_used(url):
    client = server.connect(MemorySettings(qdrant=url))
    assert client._client.rest_uri == url
    await client.close()
