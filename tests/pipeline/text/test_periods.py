from datetime import date

import pytest

from veche_pipeline.text.asked_time import asked_time
from veche_pipeline.text.references import are_about_different_things

TODAY = date(2025, 6, 18)  # A Wednesday.


@pytest.mark.parametrize(
    ("question", "start", "end"),
    [
        ("Who called yesterday?", "2025-06-17", "2025-06-18"),
        ("Who called the day before yesterday?", "2025-06-16", "2025-06-17"),
        ("Who called last Wednesday?", "2025-06-11", "2025-06-12"),
        ("Who called last week?", "2025-06-09", "2025-06-16"),
        ("Who called in the last 3 days?", "2025-06-15", "2025-06-19"),
        ("Who called three months ago?", "2025-03-01", "2025-04-01"),
        ("Who called last quarter?", "2025-01-01", "2025-04-01"),
        ("Who called on 2 September?", "2024-09-02", "2024-09-03"),
        ("Who is on duty on September 2nd?", "2025-09-02", "2025-09-03"),
        ("Who called in may 2024?", "2024-05-01", "2024-06-01"),
        ("Who called in 2019?", "2019-01-01", "2020-01-01"),
        ("Who has called since March?", "2025-03-01", "9999-12-31"),
        ("Who called between 1 May and 3 May?", "2025-05-01", "2025-05-04"),
        ("Wer rief gestern an?", "2025-06-17", "2025-06-18"),
        ("Wer rief am 3. März 2025 an?", "2025-03-03", "2025-03-04"),
        ("Qui a appelé la semaine dernière ?", "2025-06-09", "2025-06-16"),
        ("¿Quién llamó en mayo de 2024?", "2024-05-01", "2024-06-01"),
        ("Кто звонил в мае 2024?", "2024-05-01", "2024-06-01"),
        ("2024年5月谁打了电话？", "2024-05-01", "2024-06-01"),
    ],
)
def test_a_question_names_a_period(question, start, end):
    assert asked_time(question, TODAY).periods == ((date.fromisoformat(start), date.fromisoformat(end)),)


@pytest.mark.parametrize(
    "question",
    [
        "May we sign?",
        "Who is the manager of June?",
        "What are the hours on Monday?",
        "Who sits on the first floor?",
        "What fits in 2000 words?",
        "What is due in the last week of a term?",
        "Wer wohnt hier?",
        "What happened on 30 February 2025?",
        "I wrote yesterday. Who will reply?",
    ],
)
def test_a_question_names_no_time(question):
    asked = asked_time(question, TODAY)
    assert (asked.periods, asked.order) == ((), "latest")


def test_an_ambiguous_day_has_both_readings():
    assert [each.start.month for each in asked_time("Who called on 3/4/2025?", TODAY).periods] == [3, 4]


def test_the_ends_of_the_calendar_raise_nothing():
    assert not asked_time("Who calls tomorrow, or on 9999-12-31?", date.max).periods


@pytest.mark.parametrize(
    ("one", "other", "differ"),
    [
        ("Order 7 weighs 2 kg.", "Order 8 weighs 3 kg.", True),
        ("Ola approved release 2.4.", "Ola approved release 2.5.", True),
        ("The owner of rack 12 is Ola.", "The owner of rack 13 is Per.", True),
        ("PX-10 is sold out.", "PX-11 is in stock.", True),
        ("PX-10 is sold out.", "PX10 is in stock.", False),
        ("Order 7 weighs 2 kg.", "Order #7 weighs 3 kg.", False),
        ("The talk is in room 12.", "The talk is in room 13.", False),
        ("The current release is 2.4.", "The current release is 2.5.", False),
        ("Only 12 seats are left.", "Only 13 seats are left.", False),
        ("We order 12 crates a week.", "We order 15 crates a week.", False),
    ],
)
def test_a_code_says_which_thing_is_meant_and_a_value_does_not(one, other, differ):
    assert are_about_different_things(one, other) == differ
