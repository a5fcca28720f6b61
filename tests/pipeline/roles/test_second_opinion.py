"""A true quote is no answer to a question that it does not address, though a model picked it."""

from tests.support.scripted_model import claim
from veche_schemas.v1.result_pb2 import STATUS_ABSTAINED, STATUS_ANSWERED

HOURS = "The pool opens at seven."
QUOTES_THE_HOURS = {"claims": [claim(HOURS, "d1")], "short_answer": "seven"}
OBJECTS = {"objections": [{"concern": "evidence", "claim": 1, "detail": "It names no lifeguard."}]}


async def test_a_quote_that_answers_takes_one_call(bench):
    run = await (await bench(specialist=QUOTES_THE_HOURS, critic=OBJECTS)).run("When does the pool open?", [HOURS])
    assert (run.result.status, run.result.usage.model_calls) == (STATUS_ANSWERED, 1)


async def test_a_quote_in_which_the_reader_finds_no_answer_is_reviewed(bench):
    team = await bench(specialist=QUOTES_THE_HOURS, critic=OBJECTS)
    run = await team.run("Who is the lifeguard at the pool?", [HOURS])
    assert run.result.status == STATUS_ABSTAINED


async def test_the_readers_doubt_alone_does_not_lose_an_answer(bench):
    team = await bench(specialist=QUOTES_THE_HOURS, critic={"objections": []})
    run = await team.run("Who is the lifeguard at the pool?", [HOURS])
    assert (run.result.status, run.result.usage.model_calls) == (STATUS_ANSWERED, 2)


async def test_words_given_as_the_working_of_a_quote_are_ignored(bench):
    team = await bench(specialist={"claims": [claim(HOURS, "d1") | {"working": HOURS}]})
    run = await team.run("When does the pool open?", [HOURS])
    assert (run.result.answer, run.result.claims[0].working, run.result.usage.model_calls) == (HOURS, "", 1)


async def test_a_short_answer_that_repeats_every_quote_is_no_conclusion(bench):
    quotes = [HOURS, "The pool closes at ten."]
    report = {"claims": [claim(quote, "d1") for quote in quotes], "short_answer": " ".join(quotes)}
    run = await (await bench(specialist=report, critic=OBJECTS)).run("When does the pool open?", [" ".join(quotes)])
    assert (run.result.status, run.result.short_answer, run.result.usage.model_calls) == (STATUS_ANSWERED, "", 1)


async def test_a_full_list_of_objections_approves_no_other_claim(bench):
    conclusion = {"text": "Yes, it opens in the morning.", "evidence": [{"ref": "d1", "quote": HOURS}]}
    report = {"claims": [claim("The sauna is closed.", "d2"), conclusion]}
    documents, question = [HOURS, "The sauna is closed."], "Does the pool or the sauna open early?"
    for count, is_approved in ((7, True), (8, False)):
        team = await bench(specialist=report, critic={"objections": OBJECTS["objections"] * count})
        run = await team.run(question, documents, route="single")
        assert (conclusion["text"] in run.result.answer) == is_approved
