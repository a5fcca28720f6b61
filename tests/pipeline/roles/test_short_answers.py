"""What a user gets without a language model: a few words, a passage, or the nearest passages."""

import pytest

from veche_schemas.v1.result_pb2 import STATUS_ABSTAINED, STATUS_ANSWERED

LIBRARY = """# Library rules

## Borrowing

Members may borrow up to twelve books at a time. A loan lasts three weeks. This does not apply to magazines.
Late books cost 20 cents a day. The reading room was renovated in 2019. It seats forty people.

## Rooms

A study room can be booked by any member. Bring photo ID. Food stays outside.

## Printing

The printer stands beside the lift. To print, send the file to the front desk. Then pay at the till.
Finally, collect the pages. Scanning is free. Paper is recycled.
"""


@pytest.fixture
async def ask(bench):
    team = await bench()

    async def result(question, *documents, **fields):
        return (await team.run(question, documents, **fields)).result

    return result


def quotes(result):
    return [claim.text for claim in result.claims]


@pytest.mark.parametrize(
    ("question", "short", "sentences"),
    [
        ("What is the fine for late books?", "20 cents", ["Late books cost 20 cents a day."]),
        ("where is the printer", "beside the lift", ["The printer stands beside the lift."]),
        ("Could you tell me when the reading room was renovated?", "2019", ["The reading room was renovated in 2019."]),
        (
            "How long does a loan last?",
            "three weeks",
            ["A loan lasts three weeks.", "This does not apply to magazines."],
        ),
        (
            "How many people does the reading room seat?",
            "forty",
            ["The reading room was renovated in 2019.", "It seats forty people."],
        ),
    ],
)
async def test_a_short_answer_comes_with_what_it_needs_and_no_more(ask, question, short, sentences):
    result = await ask(question, LIBRARY)
    assert short in result.short_answer
    assert len(result.short_answer) < len(short) + 10
    assert quotes(result) == sentences


@pytest.mark.parametrize(
    ("question", "memory", "short"),
    [
        ("What is my step goal?", "My step goal is 9,000 a day.", "9,000"),
        ("Where do I park?", "I park in the basement.", "basement"),
        ("Where did Omar study?", {"author": "Omar", "kind": "episode", "text": "I studied in Lyon."}, "Lyon"),
    ],
)
async def test_memories_give_short_answers_too(ask, question, memory, short):
    result = await ask(question, memories=["Ivy keeps the keys.", memory, "The lift is slow."])
    assert short in result.short_answer
    assert len(result.claims) == 1


@pytest.mark.parametrize("route", ["single", "team"])
async def test_a_source_that_is_on_topic_but_does_not_say_is_shown_as_the_nearest(ask, route):
    result = await ask("Who renovated the reading room?", LIBRARY, route=route)
    assert (result.status, result.short_answer, quotes(result)) == (STATUS_ABSTAINED, "", [])
    assert result.nearest[0].quote == "The reading room was renovated in 2019."
    assert "Borrowing" in result.nearest[0].location


async def test_nothing_is_near_a_question_about_something_else(ask):
    result = await ask("Which volcano erupted most recently?", LIBRARY)
    assert (result.status, list(result.nearest)) == (STATUS_ABSTAINED, [])


@pytest.mark.parametrize(
    ("question", "passage"),
    [
        ("Can I book a study room?", "A study room can be booked by any member. Bring photo ID. Food stays outside."),
        ("Is scanning free?", "Scanning is free."),
        (
            "How do I send a file to print?",
            "To print, send the file to the front desk. Then pay at the till. Finally, collect the pages.",
        ),
    ],
)
async def test_what_the_reader_cannot_judge_gets_the_governing_passage_and_no_verdict(ask, question, passage):
    result = await ask(question, LIBRARY)
    assert (result.status, result.short_answer, result.answer) == (STATUS_ANSWERED, "", passage)


@pytest.mark.parametrize(
    ("question", "memories"),
    [
        ("Which is older, the mill or the bridge?", ["The mill was built in 1840.", "The bridge was built in 1790."]),
        ("What did the trip cost in total?", ["The trip's flight cost 210.", "The trip's hotel cost 330."]),
        ("What do the tent and the stove cost together?", ["The tent costs 90 euros.", "The stove costs 35 euros."]),
        ("What does Ivy collect?", ["Ivy collects stamps.", "Ivy collects fossils."]),
    ],
)
async def test_one_half_of_an_answer_is_not_given_as_the_short_answer(ask, question, memories):
    result = await ask(question, memories=memories)
    shown = quotes(result) or [evidence.quote for evidence in result.nearest]
    assert (result.short_answer, sorted(shown)) == ("", sorted(memories))


async def test_a_value_that_a_diff_removes_is_not_the_answer(ask):
    result = await ask("What is the timeout?", "@@ -1,2 +1,2 @@\n retries = 3\n-timeout = 5\n+timeout = 50\n")
    assert result.short_answer in ("", "50")
    assert "+timeout = 50" in quotes(result)


async def test_one_things_figure_is_not_given_for_another(ask):
    assert (await ask("How long is the loan for films?", "A loan of books lasts three weeks.")).short_answer == ""


async def test_two_hops_give_a_short_answer(ask):
    documents = ["The tram Aurora was built by Lindqvist Works.", "Lindqvist Works is based in Kalmar.", LIBRARY]
    result = await ask("In which town is the firm that built the tram Aurora based?", *documents)
    assert (result.short_answer, sorted(quotes(result))) == ("Kalmar", sorted(documents[:2]))


async def test_the_name_that_links_two_hops_is_not_passed_off_as_the_answer(ask):
    documents = ["The tram Aurora was built by Lindqvist Works.", "Lindqvist Works is based in Kalmar."]
    result = await ask("Who founded the firm that built the tram Aurora?", *documents)
    assert result.short_answer == ""


async def test_an_unsure_pick_from_two_hops_says_so(ask):
    documents = ["The tram Aurora was built in 1961 by Lindqvist Works.", "Lindqvist Works is based in Kalmar."]
    result = await ask("In what year did the firm that built the tram Aurora go bankrupt?", *documents)
    assert "unsure" in " ".join(result.caveats)


async def test_without_the_reader_the_answer_is_a_quote(words_only):
    result = (await words_only.run("When was the reading room renovated?", [LIBRARY])).result
    assert (result.short_answer, result.answer) == ("", "The reading room was renovated in 2019.")
