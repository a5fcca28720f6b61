"""Selection where the question or the memories are not in English, and the English embedder made the vectors."""

from tests.pipeline.memory.world import record

FERRY = "The ferry leaves the harbour at 7:15."


async def add_many(world, texts):
    await world.add_all([record(f"m{n}", text) for n, text in enumerate(texts)])


async def test_another_form_of_a_word_is_found_among_many(real):
    await add_many(real, [f"Im Regal {n} liegen Schrauben." for n in range(80)])
    await real.add("bills", "Rechnungen kommen per Post.")
    await real.add("delivery", "Стоимость доставки составляет пять евро.")
    assert (await real.selected("Wo ist die Rechnung?"))[0] == "bills"
    assert (await real.selected("Доставка?"))[0] == "delivery"


async def test_a_question_finds_a_memory_in_another_language_and_an_unrelated_one_finds_none(real):
    await add_many(real, [f"Shelf {n} holds bolts." for n in range(80)])
    await real.add("ferry", FERRY)
    await real.add("dogs", "Hunde sind auf der Terrasse erlaubt.")
    assert (await real.selected("Когда отправляется паром?"))[0] == "ferry"
    assert (await real.selected("Are dogs allowed?"))[0] == "dogs"
    assert await real.selected("Кто написал эту оперу?") == []


async def test_another_language_opens_nothing_that_the_reader_may_not_see(real):
    await real.add("hers", FERRY, user="ana")
    await real.add("restricted", FERRY.replace("7:15", "9:40"), user="bo", sensitivity="restricted")
    assert await real.selected("Когда отправляется паром?", user="ana") == ["hers"]
    assert await real.selected("Когда отправляется паром?", user="bo") == []
