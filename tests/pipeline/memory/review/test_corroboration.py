"""The auditor approves only what a trusted memory surely says."""

import pytest

from tests.pipeline.memory.world import record
from veche_pipeline.memory.review.corroboration import corroborating

UNSURE = [
    ("Le bail de la boutique du port a été renouvelé mardi.", "Le bail de la boutique du port a été résilié mardi."),
    (
        "Склад на улице Мира открыт по субботам и воскресеньям.",
        "Склад на улице Мира закрыт по субботам и воскресеньям.",
    ),
    ("仓库周一上午九点开门。", "仓库周一上午九点关门。"),
    ("Falls es regnet, bleibt das Lager geschlossen.", "Das Lager bleibt geschlossen."),
    ("Ein Gerücht geht um. Das Lager ist geschlossen.", "Das Lager ist geschlossen."),
    ("Das Lager ist geschlossen. Das stimmt nicht.", "Das Lager ist geschlossen."),
    ("Norte owes Sur 400 euros.", "Sur owes Norte 400 euros."),
    ("The lease was not renewed.", "The lease was renewed."),
    ("The fee rose from 10 to 15 euros.", "The fee rose from 15 to 10 euros."),
    ("The freezer is set to -18 degrees.", "The freezer is set to 18 degrees."),
    ("The uplink carries 40 Mb a second.", "The uplink carries 40 MB a second."),
    ("Refunds take up to ten days.", "Refunds take ten days."),
    ("Ana's brother lives in Rome.", "Ana lives in Rome."),
    ("Refunds are paid if the seal is whole.", "Refunds are paid."),
    ("Bo says the yard floods in May and freezes in June.", "Bo freezes in June."),
    ("Tickets for adults and children cost 30 euros together.", "Tickets for children cost 30 euros together."),
    ("Ana paid Bo and Cy paid Dan.", "Ana paid Dan."),
    ("The yard is shut. It opens in May.", "It opens in May."),
    ("In Norway:\nRefunds take ten days.", "Refunds take ten days."),
    ("The yard is shut.", "The yard is shut. The office is shut."),
    ("Is the yard shut?", "The yard is shut."),
]
SURE = [
    ("Das Lager öffnet um sechs. Es liegt am Hafen.", "Das Lager öffnet um sechs."),
    ("仓库周一开门。办公室周二开门。", "仓库周一开门。"),
    ("The yard lies by the river. The yard has forty bays.", "The yard has forty bays."),
    ("The ferry leaves at nine and returns at five.", "The ferry leaves at nine."),
    ("The ferry leaves at nine and returns at five.", "The ferry returns at five."),
]


@pytest.mark.parametrize(("known", "claim"), UNSURE + SURE)
async def test_only_what_is_surely_said_is_corroborated(real_models, known, claim):
    evidence = await corroborating(record("claim", claim), [record("known", known)], real_models.nli)
    assert bool(evidence) == ((known, claim) in SURE)


async def test_words_that_depend_on_the_day_or_the_speaker_need_the_same_one():
    for text, field, values in (
        ("The audit is tomorrow.", "observed_at", ("2026-03-01", "2026-04-01")),
        ("Ich habe den Schlüssel.", "author", ("Ana", "Bo")),
    ):
        one, other = (record(value, text, **{field: value}) for value in values)
        assert (await corroborating(one, [other, one], None), await corroborating(one, [other], None)) == ([one], [])


async def test_a_memory_that_a_trusted_one_only_resembles_keeps_waiting(world):
    await world.add("known", UNSURE[0][0])
    await world.add("rumour", UNSURE[0][1], source="web")
    await world.memory.auditor.run(world.team, limit=10)
    assert await world.status("rumour") == "pending"
