"""The latest memory that answers leads, and a question that names a time is answered from that time."""

from datetime import UTC, datetime

import pytest

from tests.support.scripted_model import claim
from veche_pipeline.engines.timeline.findings import ANOTHER_TIME
from veche_schemas.enums import short_name
from veche_schemas.v1.result_pb2 import STATUS_ABSTAINED, STATUS_ANSWERED

SENT = datetime(2025, 6, 18, 15, tzinfo=UTC)  # A Wednesday.
TURKU, OULU, PORI = "Aino lives in Turku.", "Aino moved to Oulu.", "Aino lives in Pori."
WHERE = "Where does Aino live?"


def noted(text, day, **fields):
    return {"text": text, "observed_at": f"{day}T09:00:00Z"} | fields


HOMES = [noted(TURKU, "2023-02-01"), noted(OULU, "2024-08-01"), noted(PORI, "2025-04-01")]
ROUNDS = [
    noted(f"The guard checked the {place}.", f"2025-06-{day}", kind="episode")
    for day, place in ((10, "roof"), (12, "cellar"), (16, "garage"), (17, "lobby"), (18, "yard"))
]


async def asked(bench, question, memories, **fields):
    return (await bench.run(question, memories=memories, sent_at=SENT, accepted_at=SENT, **fields)).result


def timings(result):
    return [(found.text, short_name(found, "timing")) for found in result.claims]


@pytest.mark.parametrize("route", ["single", "team"])
async def test_the_latest_leads_and_the_earlier_is_shown_with_its_date(bench, route):
    result = await asked(await bench(), WHERE, HOMES[:2], route=route)
    assert result.short_answer == "Oulu"
    assert result.answer == f"{OULU} (as of 2024-08-01)\nEarlier: {TURKU} (as of 2023-02-01)"
    assert timings(result) == [(OULU, "asked"), (TURKU, "earlier")]


async def test_the_short_answer_is_the_new_value_where_the_old_one_is_named_too(bench):
    memories = [noted("Jo uses a Nikon.", "2024-01-01"), noted("Jo replaced the Nikon with a Leica.", "2025-01-01")]
    assert "Leica" in (await asked(await bench(), "What camera does Jo use?", memories)).short_answer


@pytest.mark.parametrize(
    ("earlier", "later", "question"),
    [
        (TURKU, OULU, WHERE),
        ("Der Kassierer ist Paul.", "Der Kassierer ist Erik.", "Wer ist der Kassierer?"),
        ("Léa habite à Brest.", "Léa a déménagé à Metz.", "Où habite Léa ?"),
        ("会费是200元。", "会费涨到了260元。", "会费是多少？"),
    ],
)
async def test_words_alone_find_the_latest_in_any_language(words_only, earlier, later, question):
    result = await asked(words_only, question, [noted(earlier, "2024-01-01"), noted(later, "2025-01-01")])
    assert timings(result) == [(later, "asked"), (earlier, "earlier")]


@pytest.mark.parametrize(
    "later",
    [
        noted("Aino toured Lapland.", "2025-01-01"),
        noted("Aino might move to Oulu.", "2025-01-01"),
        noted("Aino's sister moved to Oulu.", "2025-01-01"),
        noted("Aino used to live in Oulu.", "2025-01-01"),
        noted("Eero moved to Oulu.", "2025-01-01"),
        noted(PORI, "2025-01-01", certainty=0.3),
        noted(PORI, "2025-01-01", source="user"),
        noted(PORI, "2031-01-01"),
        noted("From 1 September 2025 Aino lives in Pori.", "2025-05-01"),
    ],
)
async def test_what_is_no_news_of_the_present_does_not_lead(bench, later):
    result = await asked(await bench(), WHERE, [later, HOMES[0]])
    assert (result.claims[0].text, result.short_answer) == (TURKU, "Turku")


@pytest.mark.parametrize(
    ("later", "leads"),
    [
        ("The warden of block 9 was replaced by Eero.", False),
        ("Wing B-2 has a new warden, Eero.", False),
        ("The warden of hall 4 was replaced by Eero.", True),
    ],
)
async def test_news_of_one_numbered_thing_is_no_news_of_another(bench, later, leads):
    memories = [noted("The warden of hall 4 is Aino.", "2024-01-01"), noted(later, "2025-01-01")]
    result = await asked(await bench(), "Who is the warden of hall 4?", memories)
    assert (result.claims[0].text == later) == leads


async def test_facts_that_can_both_hold_both_answer(bench):
    memories = [noted("Aino speaks Swedish.", "2023-01-01"), noted("Aino speaks Estonian.", "2025-01-01")]
    result = await asked(await bench(), "What does Aino speak?", memories)
    assert timings(result) == [("Aino speaks Estonian.", "asked"), ("Aino speaks Swedish.", "asked")]
    assert not result.short_answer


async def test_of_memories_sent_together_the_one_that_tells_of_a_change_is_the_later(bench):
    result = await asked(await bench(), WHERE, [noted(TURKU, "2025-01-01"), noted(OULU, "2025-01-01")])
    assert result.short_answer == "Oulu"


@pytest.mark.parametrize(
    ("question", "home"),
    [
        (WHERE, "Pori"),
        ("Where did Aino live in May 2023?", "Turku"),
        ("Where did Aino live in December?", "Oulu"),
        ("Where did Aino live before 2024?", "Turku"),
        ("Where did Aino first live?", "Turku"),
        ("Where did Aino live previously?", "Oulu"),
        ("Where did Aino live before Oulu?", "Turku"),
    ],
)
async def test_a_question_gets_what_held_then(bench, question, home):
    result = await asked(await bench(), question, HOMES)
    assert home in result.claims[0].text
    assert result.short_answer == home


@pytest.mark.parametrize(
    ("when", "places"),
    [
        ("yesterday", ["lobby"]),
        ("on Monday", ["garage"]),
        ("on 12 June", ["cellar"]),
        ("on 2025-06-10", ["roof"]),
        ("two days ago", ["garage"]),
        ("last week", ["cellar", "roof"]),
        ("most recently", ["yard"]),
        ("first", ["roof"]),
    ],
)
async def test_a_question_gets_what_happened_then(bench, when, places):
    result = await asked(await bench(), f"What did the guard check {when}?", ROUNDS)
    answers = [text for text, timing in timings(result) if timing == "asked"]
    assert answers == [f"The guard checked the {place}." for place in places]
    assert bool(result.short_answer) == (len(places) == 1)


@pytest.mark.parametrize(
    ("question", "memories"),
    [("What did the guard check on 14 June?", ROUNDS), ("Where did Aino live in 2019?", HOMES)],
)
async def test_a_time_of_which_nothing_is_known_gets_no_answer_from_another(bench, question, memories):
    assert (await asked(await bench(), question, memories)).status == STATUS_ABSTAINED


async def test_yesterday_counts_from_when_the_task_was_sent(bench):
    late = datetime(2025, 6, 25, tzinfo=UTC)
    question = "What did the guard check yesterday?"
    run = await (await bench()).run(question, memories=ROUNDS, sent_at=SENT, accepted_at=late)
    assert "lobby" in run.result.short_answer


async def test_a_memory_that_tells_of_yesterday_belongs_to_that_day(words_only):
    told = noted("Yesterday the guard checked the attic.", "2025-06-15", kind="episode")
    result = await asked(words_only, "What did the guard check on 14 June?", [*ROUNDS, told])
    assert [found.text for found in result.claims] == [told["text"]]


@pytest.mark.parametrize(
    ("question", "text"),
    [
        ("Can I return the lamp that I bought yesterday?", "Lamps can be returned within 30 days."),
        ("What was the turnover in 2021?", "The turnover in 2021 was 4 million euros."),
        ("Where was the first aid kit?", "The first aid kit is in the hall."),
        ("I called last week. Where is the spare key kept?", "The spare key is at the depot."),
    ],
)
async def test_a_time_that_is_not_asked_about_hides_nothing(words_only, question, text):
    result = await asked(words_only, question, [noted(text, "2025-06-18")])
    assert [found.text for found in result.claims] == [text]


@pytest.mark.parametrize(
    ("question", "texts"),
    [
        ("Who approved the releases?", ["Release 5.0.1 was approved by Ola.", "Release 5.1.0 was approved by Ola."]),
        ("What do the orders weigh?", ["Order 31 weighs 4 kg.", "Order 32 weighs 9 kg."]),
        ("Are the tickets closed?", ["Ticket AB-12 is closed.", "Ticket AB-13 is not closed."]),
    ],
)
async def test_facts_about_different_identifiers_do_not_conflict(words_only, question, texts):
    result = (await words_only.run(question, texts)).result
    assert (result.status, len(result.claims), len(result.conflicts)) == (STATUS_ANSWERED, 2, 0)


async def test_a_models_own_words_keep_the_lead_and_the_earlier_memory_follows(bench):
    said = {"text": "Her home is in Oulu.", "evidence": [{"ref": "m2", "quote": OULU}]}
    team = await bench(specialist={"claims": [said], "short_answer": "Oulu"}, critic={"objections": []})
    result = await asked(team, WHERE, HOMES[:2])
    assert result.answer == f"Her home is in Oulu.\nEarlier: {TURKU} (as of 2023-02-01)"


@pytest.mark.parametrize(
    ("question", "memories", "stale", "right"),
    [
        (WHERE, HOMES[:2], claim(TURKU, "m1"), "Oulu"),
        ("Where did Aino live in May 2023?", HOMES, claim(PORI, "m3"), "Turku"),
        ("What did the guard check yesterday?", ROUNDS, claim(ROUNDS[0]["text"], "m1"), "lobby"),
    ],
)
async def test_a_model_that_answers_from_another_time_is_overruled(bench, question, memories, stale, right):
    team = await bench(specialist={"claims": [stale]}, critic={"objections": []})
    result = await asked(team, question, memories)
    assert right in result.claims[0].text
    assert right in result.short_answer
    assert ANOTHER_TIME in result.caveats


@pytest.mark.parametrize(
    ("texts", "question", "leader", "short"),
    [
        (
            ["The picnic is on Friday.", "The picnic was called off."],
            "When is the picnic?",
            1,
            "",
        ),
        (["The picnic is on Friday.", "The picnic was not cancelled."], "When is the picnic?", 0, "Friday"),
        (["The picnic is on Friday.", "The concert was cancelled."], "When is the picnic?", 0, "Friday"),
        ([TURKU, OULU, "Aino moved back to Turku."], WHERE, 2, ""),
    ],
)
async def test_a_change_may_be_denied_undone_or_an_end(bench, texts, question, leader, short):
    memories = [noted(text, f"{2022 + n}-01-01") for n, text in enumerate(texts)]
    result = await asked(await bench(), question, memories)
    assert (result.claims[0].text, result.short_answer) == (texts[leader], short)


async def test_a_rise_that_did_not_happen_replaces_nothing(bench):
    memories = [noted("The fee is 5 euros.", "2023-01-01"), noted("The fee was not raised to 8 euros.", "2024-01-01")]
    result = await asked(await bench(), "What is the fee?", memories)
    assert "8" not in result.short_answer
    assert ("The fee is 5 euros.", "earlier") not in timings(result)
    assert "The fee is 5 euros." in result.answer


@pytest.mark.parametrize(
    ("verb", "question"), [("swam in", "Where did I swim most recently?"), ("slept in", "Where did I last sleep?")]
)
async def test_an_irregular_verb_is_the_one_that_the_question_uses(bench, verb, question):
    memories = [noted(f"I {verb} {town}.", f"{2022 + n}-01-01") for n, town in enumerate(["Turku", "Oulu", "Pori"])]
    assert (await asked(await bench(), question, memories)).claims[0].text == f"I {verb} Pori."
