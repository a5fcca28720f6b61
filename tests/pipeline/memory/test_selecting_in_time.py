"""Selection finds the memory of the right time among many that read alike."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.pipeline.memory.world import record

LAST = datetime(2025, 6, 18, 9, tzinfo=UTC)
DAYS = 400


@pytest.fixture
async def logged(world):
    days = ((n, (LAST - timedelta(days=n)).isoformat()) for n in range(DAYS))
    await world.add_all([record(f"d{n}", f"The boiler pressure is p{n}x.", observed_at=day) for n, day in days])
    return world


async def test_a_long_log_gives_the_entry_that_is_asked_for(logged):
    wanted = {
        "What is the boiler pressure?": "d0",
        "What was the boiler pressure yesterday?": "d1",
        "What was the boiler pressure on 8 June 2025?": "d10",
        "What was the boiler pressure in March 2025?": "d79",
        "What was the boiler pressure originally?": f"d{DAYS - 1}",
    }
    assert {asked: (await logged.selected(asked, options={"sent_at": LAST}))[0] for asked in wanted} == wanted


@pytest.fixture
async def moved(world):
    await world.add("turku", "Aino lives in Turku.", key="home", observed_at="2023-02-01")
    await world.add("oulu", "Aino lives in Oulu.", key="home", observed_at="2024-08-01")
    return world


async def test_a_replaced_memory_enters_only_for_the_time_when_it_held(moved):
    assert "turku" in await moved.selected("Where did Aino live in May 2023?")
    assert await moved.selected("Where did Aino live in October 2024?") == ["oulu"]
    assert await moved.selected("Where does Aino live?") == ["oulu"]


async def test_a_replaced_memory_stays_behind_its_clearance(world):
    await world.add("turku", "Aino lives in Turku.", key="home", observed_at="2023-02-01", sensitivity="restricted")
    await world.add("oulu", "Aino lives in Oulu.", key="home", observed_at="2024-08-01")
    assert await world.selected("Where did Aino live in May 2023?") == ["oulu"]


async def test_a_corrected_memory_never_held(world):
    await world.add("typo", "Aino lives in Turko.", observed_at="2023-02-01")
    await world.do(correct={"id": "typo", "replacement": {"text": "Aino lives in Turku."}})
    assert "typo" not in await world.selected("Where did Aino live in May 2023?")
