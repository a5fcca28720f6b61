"""Keys and duplicates respect whatever changes the meaning."""

import pytest

from tests.pipeline.memory.world import record
from veche_pipeline.memory.store.scopes import scope_of, slot_of
from veche_pipeline.memory.write.admission import wording_of


@pytest.mark.parametrize("together", [True, False])
@pytest.mark.parametrize("keys", [("sku-kQ7", "sku-Kq7"), ("area-m²", "area-m2"), ("v1.", "v1"), ("Maße", "Masse")])
async def test_keys_that_differ_at_all_are_two_keys(world, keys, together):
    records = [record(f"m{n}", f"Shelf {n} is full.", key=key) for n, key in enumerate(keys)]
    for batch in [records] if together else [records[:1], records[1:]]:
        await world.add_all(batch)
    await world.add("again", "Shelf 1 is empty.", key=keys[1])
    assert [await world.status(id_) for id_ in ("m0", "m1", "again")] == ["active", "superseded", "active"]


async def test_an_accent_typed_apart_is_the_same_key(world):
    await world.add("a", "It opens at six.", key="café")
    await world.add("b", "It opens at nine.", key="cafe\u0301")
    assert await world.status("a") == "superseded"


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("The heater draws 5 mW.", "The heater draws 5 MW."),
        ("The tank holds 10³ litres.", "The tank holds 103 litres."),
        ("Add 1½ cups.", "Add 11⁄2 cups."),
        ("Use x₂ here.", "Use x² here."),
        ("There are 5!", "There are 5"),
        ("Send it to US.", "Send it to us."),
        ("Mg is the unit.", "mg is the unit."),
        ("Qx7 is void.", "qx7 is void."),
        ("Die Maße stimmen.", "Die Masse stimmen."),
        ("Run ls ..", "Run ls ."),
    ],
)
async def test_words_that_only_look_alike_are_no_duplicate(world, first, second):
    await world.add("a", first)
    assert (await world.add("b", second), await world.status("a")) == ("active", "active")


@pytest.mark.parametrize("second", ["bay 4 is  shut", " Bay\u00a04 is shut!", "Ｂａｙ ４ is shut."])
async def test_spacing_width_and_the_ends_of_a_sentence_make_no_difference(world, second):
    await world.add("a", "Bay 4 is shut.")
    assert await world.add("b", second) == "duplicate"


async def test_the_same_event_on_another_day_or_the_same_words_of_another_speaker_are_kept(world):
    moments = ("2026-03-03T09:00:00Z", "2026-03-03T17:00:00Z", "2026-05-20T09:00:00Z")
    statuses = [await world.add(at, "The lift broke down.", kind="episode", observed_at=at) for at in moments]
    assert statuses == ["active", "duplicate", "active"]
    assert [await world.add(name, "I hold the spare key.", author=name) for name in ("Ana", "Bo")] == ["active"] * 2


def test_the_digests_are_those_that_the_first_release_stored():
    memory = record("a", "The Link carries 10² MB.", key="Link-A")
    assert slot_of(scope_of(memory), memory.key).hex() == "7d3e62c0913d533137cbc3b218f51a77"
    assert wording_of(memory).hex() == "81d54f979e18da279949e47ebb5b0979"
