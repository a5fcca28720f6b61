"""A quote keeps the meaning that it has in its place, from a task's document and from memory alike."""

import pytest

from veche_pipeline.documents.excerpts import excerpts_of
from veche_schemas.v1.result_pb2 import STATUS_ABSTAINED

GUIDE = """# Pool guide

## Harbour pool

### Lockers

A locker costs 2 euros. These items may never be left in a locker:

- Paint
- Fresh fish

### Refunds

A ticket is refunded only in these cases:

- the pool closes early
- the water is below 20 degrees

## Forest pool

### Lockers

A locker costs 5 euros. These items may never be left in a locker:

- Candles
- Fresh fish

### Passes

| Pass | Adult price | Child price | Sauna |
|---|---|---|---|
| Day | 7 euros | 3 euros | no |
| Month | 45 euros | 20 euros | no |
| Year | 390 euros | 150 euros | yes |

### Forbidden

- Diving
- Snorkels
"""
BARRED = "These items may never be left in a locker:"


@pytest.fixture(params=["document", "memory"])
def given(request):
    def given(text):
        if request.param == "document":
            return {"documents": [text]}
        return {"memories": [{"text": each.text, "origin": {"document": "guide"}} for each in excerpts_of(text)]}

    return given


@pytest.fixture
async def ask(bench, given):
    team = await bench()

    async def result(question, text=GUIDE, **fields):
        return (await team.run(question, **given(text), **fields)).result

    return result


def sections(result):
    places = (evidence.location for claim in result.claims for evidence in claim.evidence)
    return {place.removeprefix("Pool guide › ").removesuffix(" (guide)") for place in places}


@pytest.mark.parametrize("route", ["single", "team"])
@pytest.mark.parametrize(
    ("question", "short", "answer", "section"),
    [
        ("What does a locker cost at the Forest pool?", "5 euros", "A locker costs 5 euros.", "Forest pool › Lockers"),
        ("Can I leave fresh fish in a locker at the Forest pool?", "", f"{BARRED} Fresh fish", "Forest pool › Lockers"),
        (
            "Which items may never be left in a locker at the Forest pool?",
            "",
            f"{BARRED}\n- Candles\n- Fresh fish",
            "Forest pool › Lockers",
        ),
        (
            "When is a ticket refunded?",
            "",
            "A ticket is refunded only in these cases:\n- the pool closes early\n- the water is below 20 degrees",
            "Harbour pool › Refunds",
        ),
        (
            "What is the child price of a month pass?",
            "20 euros",
            "Pass: Month; Adult price: 45 euros; Child price: 20 euros; Sauna: no",
            "Forest pool › Passes",
        ),
        (
            "Which pass has an adult price of 390 euros?",
            "Year",
            "Pass: Year; Adult price: 390 euros; Child price: 150 euros; Sauna: yes",
            "Forest pool › Passes",
        ),
        ("Are snorkels allowed?", "", "Forbidden: Snorkels", "Forest pool › Forbidden"),
    ],
)
async def test_an_answer_has_what_it_needs_and_says_where_it_is(ask, route, question, short, answer, section):
    result = await ask(question, route=route)
    assert (result.short_answer, result.answer, sections(result)) == (short, answer, {section})
    assert all(evidence.quote in GUIDE for claim in result.claims for evidence in claim.evidence)


async def test_a_twin_does_not_answer_for_a_section_that_is_silent(ask):
    assert (await ask("When is a ticket refunded at the Forest pool?")).status == STATUS_ABSTAINED


@pytest.mark.parametrize(
    "question",
    [
        "What is the price of a month pass?",
        "Which fish may be left in a locker?",
        "What is the senior price of a day pass?",
    ],
)
async def test_no_few_words_stand_for_what_the_source_does_not_settle(ask, question):
    assert (await ask(question)).short_answer == ""


async def test_only_a_whole_table_tells_which_row_ranks_first(bench, given):
    result = (await (await bench()).run("Which pass has the highest adult price?", **given(GUIDE))).result
    assert result.short_answer == ("Year" if "documents" in given(GUIDE) else "")


async def test_a_note_that_disputes_a_table_is_quoted_beside_it(bench):
    note = "The child price of a month pass is now 25 euros."
    result = (await (await bench()).run("What is the child price of a month pass?", [GUIDE], memories=[note])).result
    assert (result.short_answer, note in result.answer) == ("", True)


def quoting(*quotes):
    return {"claims": [{"text": quote, "evidence": [{"ref": "d1", "quote": quote}]} for quote in quotes]}


@pytest.mark.parametrize("config", ["", "grounding: verbatim"])
async def test_what_a_model_quotes_gets_its_lead_in_and_the_section_that_was_asked_about(bench, config):
    team = await bench(config, specialist=quoting("Fresh fish"))
    result = (await team.run("Is fish allowed in the Forest pool's lockers?", [GUIDE], route="single")).result
    assert (result.answer, sections(result)) == (f"{BARRED} Fresh fish", {"Forest pool › Lockers"})


async def test_a_model_s_quotes_from_one_passage_come_in_its_order(bench):
    steps = ["Rinse the filter.", "Then dry the filter."]
    team = await bench(specialist=quoting(*steps[::-1]))
    assert (await team.run("How is the filter cleaned?", [" ".join(steps)], route="single")).quotes == steps


async def test_a_model_s_conclusion_is_judged_with_the_lead_in_that_it_left_out(bench):
    reply = {"claims": [{"text": "No, paint is barred.", "evidence": [{"ref": "d1", "quote": "Paint"}]}]}
    run = await (await bench(specialist=reply)).run("May I leave paint in a locker?", [GUIDE], route="single")
    assert run.quotes == [BARRED, "Paint"]


@pytest.mark.parametrize(
    ("text", "question", "answer"),
    [
        (
            "## Do not\n\n- Drain the pool.\n- Prop the gate open.",
            "Should I drain the pool?",
            "Do not: Drain the pool.",
        ),
        (
            "## Exclusions\n\nLost goggles.\n\nStolen towels.",
            "Are stolen towels insured?",
            "Exclusions: Stolen towels.",
        ),
        ("## Can I bring a dog?\n\nNo, never.", "Can I bring my dog?", "Can I bring a dog? No, never."),
        ("Never bring:\n\nGlass\n\nDogs\n\nCandles", "Can I bring candles?", "Never bring: Candles"),
        (
            "Pass\tAdult\tChild\nDay\t7\t3\nYear\t390\t150",
            "What does a child pay for a year?",
            "Pass: Year; Adult: 390; Child: 150",
        ),
    ],
)
async def test_meaning_is_kept_however_the_structure_is_typed(ask, text, question, answer):
    assert (await ask(question, text)).answer == answer


async def test_the_nearest_passages_have_their_lead_in(ask):
    result = await ask("Who makes the candles?")
    assert (result.status, [each.quote for each in result.nearest]) == (STATUS_ABSTAINED, [BARRED, "Candles"])


async def test_steps_keep_their_order_in_any_language(ask):
    text = "Ziehen Sie am Filter zuerst den Stecker. Danach öffnen Sie den Filter und reinigen das Sieb."
    result = await ask("Wie reinige ich das Sieb im Filter?", text)
    assert text.endswith(result.answer)
    assert result.claims[0].evidence[0].quote.startswith("Danach")


async def test_an_exception_is_quoted_with_its_rule_in_any_language(ask):
    text = "Parkgebühren werden erstattet. Am Sonntag gilt das nicht."
    assert (await ask("Werden Parkgebühren erstattet?", f"{text} Die Kantine öffnet um elf.")).answer == text
