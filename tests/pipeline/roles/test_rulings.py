"""A person's ruling ends a conflict, whatever its words."""

import pytest

from tests.support.office import open_office, team_of
from tests.support.samples import question, task
from veche_schemas.v1.result_pb2 import RESOLUTION_RULING, STATUS_ANSWERED, STATUS_ESCALATED

SIDES = ["The depot opens at six.", "The depot opens at nine."]
HANDBOOK = " ".join(f"Shelf {n} holds spare parts." for n in range(9))


@pytest.fixture(params=[False, True], ids=["extractive", "with a model"])
async def office(request, dsn, tmp_path):
    def quote_everything(call):
        documents = call.data.get("documents", ()) if call.role == "specialist" else ()
        claims = [{"text": d["text"], "evidence": [{"ref": d["ref"], "quote": d["text"]}]} for d in documents]
        return {"claims": [each for each in claims if each["text"].count(".") == 1]} if claims else None

    async with open_office(dsn, tmp_path, team_of(), quote_everything, with_model=request.param) as office:
        yield office


async def held(office, name, sides=SIDES, **fields):
    documents = [{"text": text, "source": "operator"} for text in sides]
    assert (await office.answer(question(name, documents=documents, **fields))).status == STATUS_ESCALATED
    return documents


async def ruled(office, name, text, *restated, source="operator"):
    return await office.answer(
        task(id=f"{name}-2", follows=name, documents=[*restated, {"text": text, "source": source}])
    )


async def test_a_ruling_is_the_answer_in_any_words_and_for_any_value(office):
    rulings = [SIDES[0], "The depot opens at seven.", "Staff unlock the gates at 7:30.", "Nine.", "Um acht. Immer."]
    for n, ruling in enumerate(rulings):
        documents = await held(office, f"t{n}", route=("single", "team")[n % 2])
        result = await ruled(office, f"t{n}", ruling, *documents * (n > 2))
        assert (result.status, result.answer) == (STATUS_ANSWERED, ruling)
        assert [conflict.resolution for conflict in result.conflicts] == [RESOLUTION_RULING]
        assert (await office.replay(result.task_id)).identical


async def test_a_ruling_also_settles_a_third_side_and_those_who_agree_with_one(office):
    await held(office, "three", [*SIDES, "The depot opens at ten."])
    await held(office, "allies", [*SIDES, "The depot always opens at six.", "The depot always opens at nine."])
    for name in ("three", "allies"):
        assert (await ruled(office, name, "Make it eight.")).answer == "Make it eight."


async def test_of_a_long_document_the_ruling_is_what_bears_on_the_dispute(office):
    await held(office, "t")
    result = await ruled(office, "t", f"{HANDBOOK} The depot opens at eight. {HANDBOOK}")
    assert result.answer == "The depot opens at eight."


async def test_only_an_operators_document_is_a_ruling(office):
    await held(office, "t")
    assert (await ruled(office, "t", "Make it eight.", source="user")).status == STATUS_ESCALATED
    assert (await ruled(office, "t-2", "Make it seven.")).answer == "Make it seven."


async def test_a_ruling_is_no_answer_to_another_question(office):
    await held(office, "t")
    documents = [{"text": "Make it eight.", "source": "operator"}, {"text": "Parking is behind the hall."}]
    result = await office.answer(task(id="f", follows="t", question="Where is the parking?", documents=documents))
    assert "Parking is behind the hall." in [claim.text for claim in result.claims]
    assert RESOLUTION_RULING not in [conflict.resolution for conflict in result.conflicts]
