"""One contract for Edge, for the server's API in qdrant-client's local mode, and for a server if one is named."""

import os
import shutil
import socket
import uuid
from dataclasses import replace

import numpy as np
import pytest
from qdrant_client import AsyncQdrantClient

from tests.pipeline.memory.world import open_world
from veche_pipeline.core.retry import is_transient
from veche_pipeline.memory.index import server
from veche_pipeline.memory.index.contract import BEYOND, Point, Search
from veche_pipeline.memory.index.edge import EdgeIndex
from veche_pipeline.memory.index.server import ServerIndex
from veche_pipeline.memory.settings import MemorySettings
from veche_pipeline.memory.store.rows import Place
from veche_schemas.errors import CannotStart, Unavailable

pytestmark = pytest.mark.filterwarnings("ignore:Payload indexes have no effect", "ignore:Local mode")

MINE, THEIRS = "a" * 32, "b" * 32
AXES = np.eye(4, dtype=np.float32)
SEARCH = Search([MINE], AXES[0], True, [], None, clearance=2, kinds=None, now=100, limit=3, near_limit=3)


def point(number, axis=0, **fields):
    return replace(Point(Place(2**62 + number, number), AXES[axis], {1: 1.0}, MINE, 2, 3, BEYOND, 0), **fields)


async def found(index, **changes):
    best, near = await index.search(replace(SEARCH, **changes))
    return [place.position for place in best], sorted(place.position for place in near)


@pytest.fixture(params=["edge", "local mode", pytest.param("server", marks=pytest.mark.may_skip)])
async def index(request, tmp_path):
    if request.param == "edge":
        opened = EdgeIndex(tmp_path, 4)
    elif request.param == "local mode":
        opened = ServerIndex(AsyncQdrantClient(":memory:"), "test", 4)
    elif url := os.environ.get("VECHE_TEST_QDRANT"):
        opened = ServerIndex(server.connect(MemorySettings(qdrant=url)), f"test_{uuid.uuid4().hex}", 4)
    else:
        pytest.skip("VECHE_TEST_QDRANT names no Qdrant server")
    yield opened
    await opened.drop()
    await opened.close()


async def test_each_scope_has_its_own_revision_and_points(index):
    await index.apply(MINE, 5, [point(1)], [])
    await index.apply(THEIRS, 9, [point(2, scope=THEIRS), point(3, scope=THEIRS, gate=BEYOND)], [])
    assert [await index.revision(scope) for scope in (MINE, THEIRS, "c" * 32)] == [5, 9, 0]
    assert await found(index) == ([1], [])


@pytest.mark.parametrize("shut", [{"gate": BEYOND}, {"gate": 3}, {"expires": 100}, {"kind": 4}])
async def test_filters_apply_inside_the_search(index, shut):
    await index.apply(MINE, 1, [*(point(n, **shut) for n in range(1, 50)), point(50, axis=1)], [])
    best, near = await found(index, kinds=[3])
    assert (best, len(near)) == ([50], 3)


async def test_meaning_and_words_each_bring_up_a_point_and_a_period_narrows_them(index):
    vague = [point(n, dense=AXES[0] / 2) for n in range(10, 40)]
    await index.apply(
        MINE, 1, [point(1), point(2, axis=1, lexical={7: 1.0}), point(3, axis=2, observed=50), *vague], []
    )
    assert set((await found(index, terms=[7]))[0]) >= {1, 2}
    assert (await found(index, terms=[7], period=(40, 60)))[0] == [3]
    assert (await found(index, terms=[7], trust_dense=False))[0] == [2]


async def test_another_scope_s_words_do_not_change_what_is_rare(index):
    mine = [point(1, lexical={7: 1.0}), *(point(n, lexical={8: 1.0}) for n in (2, 3, 4))]
    await index.apply(MINE, 1, mine, [])
    await index.apply(THEIRS, 1, [point(n, scope=THEIRS, lexical={7: 1.0}) for n in range(10, 60)], [])
    assert (await found(index, terms=[7, 8], trust_dense=False))[0][0] == 1


async def test_a_point_can_be_replaced_and_removed_again_and_again(index):
    await index.apply(MINE, 1, [point(1), point(2)], [])
    for _ in range(2):
        await index.apply(MINE, 2, [point(1, gate=BEYOND)], [point(2).place])
    assert await found(index) == ([], [1])
    assert await index.holds([point(1).place, point(2).place]) == 1


async def test_the_past_is_read_by_admitting_and_barring_points(index):
    await index.apply(MINE, 1, [point(1, gate=BEYOND), point(2)], [])
    assert await found(index, include=[point(1).place], exclude=[point(2).place]) == ([1], [2])


async def test_a_replica_leaves_nothing_behind_and_clears_away_what_a_killed_process_left(tmp_path):
    (tmp_path / "abandoned" / "shard").mkdir(parents=True)
    first, second = EdgeIndex(tmp_path, 4), EdgeIndex(tmp_path, 4)
    assert len(list(tmp_path.glob("*/shard"))) == 2
    await first.close()
    await second.close()
    assert list(tmp_path.glob("*/shard")) == []


def test_a_folder_that_cannot_be_made_is_named_and_is_no_outage(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(CannotStart, match=r"VECHE_DATA: .*file/replicas: Not a directory"):
        EdgeIndex(tmp_path / "file" / "replicas", 4)
    assert not is_transient(PermissionError())


async def test_a_full_disk_is_named_before_anything_is_written(tmp_path, monkeypatch):
    replica = EdgeIndex(tmp_path, 4)
    nearly_full = shutil.disk_usage(tmp_path)._replace(free=2**20)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: nearly_full)
    with pytest.raises(CannotStart, match="is full"):
        await replica.apply(MINE, 1, [point(1)], [])
    with pytest.raises(CannotStart, match="is full"):
        EdgeIndex(tmp_path, 4)
    assert (await replica.revision(MINE), await found(replica)) == (0, ([], []))
    await replica.close()


async def test_a_server_that_is_away_is_an_outage():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        away = ServerIndex(
            server.connect(MemorySettings(qdrant=f"http://127.0.0.1:{closed.getsockname()[1]}")), "test", 4
        )
        with pytest.raises(Unavailable):
            await away.revision(MINE)
        await away.close()


async def test_processes_share_a_server_s_collection_and_an_erasure_empties_it(pool, tmp_path, monkeypatch):
    client = AsyncQdrantClient(":memory:")
    monkeypatch.setattr(server, "connect", lambda _: client)
    shared = {"qdrant": "http://qdrant.invalid"}
    async with open_world(pool, tmp_path, **shared) as one, open_world(pool, tmp_path, **shared) as other:
        await one.add("a", "Crate 2 holds quinces.", user="ana")
        assert await one.selected("quinces", user="ana") == await other.selected("quinces", user="ana") == ["a"]
        (collection,) = (await client.get_collections()).collections
        points, _ = await client.scroll(collection.name, with_vectors=True)
        assert "quince" not in str(points)
        assert "index" in (await other.do(erase={"user": "ana"})).erasure.checked
        points, _ = await client.scroll(collection.name, with_vectors=True)
        assert [list(point.payload) for point in points] == [["revision", "terms"]]


@pytest.mark.parametrize("first", ["selection", "erasure"])
async def test_a_collection_with_older_terms_fills_up_again_and_misses_no_erasure(pool, tmp_path, monkeypatch, first):
    client = AsyncQdrantClient(":memory:")
    monkeypatch.setattr(server, "connect", lambda _: client)
    async with open_world(pool, tmp_path, qdrant="http://qdrant.invalid") as world:
        await world.add("a", "Crate KT5520 holds quinces.", user="ana")
        await world.add("b", "Crate KT5521 holds pears.", user="ana")
        await world.selected("quinces", user="ana")
        name = (await client.get_collections()).collections[0].name

        async def points():
            return {each.id: (each.payload, each.vector) for each in (await client.scroll(name, with_vectors=True))[0]}

        current = await points()
        await client.delete_vectors(name, ["lexical"], list(current))
        await client.delete_payload(name, ["terms"], list(current))
        if first == "selection":
            assert (await world.selected("5520", user="ana"))[0] == "a"
            assert await points() == current
        await world.do(erase={"user": "ana"})
        assert not any(vector for _, vector in (await points()).values())
