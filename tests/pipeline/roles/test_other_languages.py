"""Questions and documents that are not in English, with no language model."""

from dataclasses import replace

import pytest

from veche_pipeline.models.small import network
from veche_pipeline.models.small.models import SmallModels
from veche_pipeline.models.small.settings import SmallModelSettings
from veche_schemas.errors import CannotStart
from veche_schemas.v1.result_pb2 import STATUS_ABSTAINED

ENGLISH = "Dogs are welcome on the terrace. The ferry leaves at 7:15. A ticket costs 12 euros. The captain is Ida Berg."
GERMAN = "Hunde sind auf der Terrasse erlaubt. Die Fähre legt um 7:15 Uhr ab. Rechnungen verschicken wir per Post."


@pytest.mark.parametrize(
    ("question", "document", "wanted"),
    [
        ("Сколько стоит билет?", ENGLISH, "12 euros"),
        ("¿A qué hora sale el ferry?", ENGLISH, "7:15"),
        ("船长是谁？", ENGLISH, "Ida Berg"),
        ("Are dogs allowed?", GERMAN, "Hunde"),
        ("Les chiens sont-ils autorisés ?", GERMAN, "Hunde"),
    ],
)
async def test_a_question_finds_its_answer_in_another_language(bench, question, document, wanted):
    assert wanted in (await (await bench()).run(question, [document])).quotes[0]


@pytest.mark.parametrize("document", [ENGLISH, GERMAN])
@pytest.mark.parametrize("question", ["Wer hat das Telefon erfunden?", "Какая столица Перу?", "Who wrote the opera?"])
async def test_an_unrelated_question_is_abstained_from_in_any_language(bench, question, document):
    assert (await (await bench()).run(question, [document])).result.status == STATUS_ABSTAINED


async def test_a_long_document_in_another_language_is_searched_to_its_end(bench):
    filler = " ".join(f"Shelf {n} holds bolts." for n in range(150))
    assert (await (await bench()).run("Сколько стоит билет?", [f"{filler} {ENGLISH}"])).quotes[0].endswith("12 euros.")


async def test_a_translated_label_does_not_answer_for_another_number(bench):
    team, orders = await bench(), ["Order 7 was shipped on Monday. Order 8 was shipped on Friday."]
    assert (await team.run("Когда был отправлен заказ 8?", orders)).quotes == ["Order 8 was shipped on Friday."]
    assert (await team.run("Когда был отправлен заказ 9?", orders)).result.status == STATUS_ABSTAINED


async def test_a_code_is_found_in_another_spelling_and_not_mistaken_for_its_neighbours(bench):
    team, pumps = await bench(), ["Pump MB-5520 is in bay 1. Pump KT-5520 is in bay 2. Pump KT-5521 is in bay 3."]
    assert (await team.run("Where is KT5520?", pumps)).quotes == ["Pump KT-5520 is in bay 2."]
    assert (await team.run("Where is pump ZZ5521?", pumps)).result.status == STATUS_ABSTAINED


async def test_english_never_asks_for_the_multilingual_model_and_words_serve_without_it(bench, monkeypatch):
    wanted, prepared = [], network.prepared

    def offline(published, cache):
        if "multilingual" not in published.repository:
            return prepared(published, cache)
        wanted.append(published)
        raise CannotStart("No network.")

    monkeypatch.setattr(network, "prepared", offline)
    async with SmallModels(SmallModelSettings(reranker=False, reader=False, nli=False)) as models:
        await models.warm()
        team = replace(await bench(), models=models)
        assert (await team.run("When does the ferry leave?", [ENGLISH])).quotes
        assert not (await team.run("Who wrote the opera?", [ENGLISH])).quotes
        assert not wanted
        for _ in range(2):
            assert "Post" in (await team.run("Wie bekomme ich meine Rechnung zugeschickt?", [GERMAN])).quotes[0]
        assert len(wanted) == 1
