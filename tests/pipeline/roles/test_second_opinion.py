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
