"""An answer says which day a quoted "tomorrow" meant."""

from datetime import UTC, datetime

import pytest

from tests.support.scripted_model import claim
from veche_pipeline.text.dates import relative_times

NOTE = "The audit is tomorrow."
QUESTION = "When is the audit?"
THIRD, NINTH = datetime(2027, 3, 3, 12, tzinfo=UTC), datetime(2027, 3, 9, 12, tzinfo=UTC)


async def test_a_task_that_waited_says_which_day_its_document_meant(bench):
    run = await (await bench()).run(QUESTION, [NOTE], sent_at=THIRD, accepted_at=NINTH)
    assert run.result.answer == f'{NOTE}\nThe task was sent on 2027-03-03, so "tomorrow" means 2027-03-04.'
    assert run.quotes == [NOTE]


@pytest.mark.parametrize(
    ("text", "meaning"),
    [(NOTE, '"tomorrow" means 2027-03-04'), ("The audit is next week.", '"next week" counts from that day')],
)
async def test_a_memory_counts_from_the_day_it_was_noted(bench, text, meaning):
    memory = {"text": text, "observed_at": THIRD.isoformat()}
    run = await (await bench()).run(QUESTION, memories=[memory], sent_at=NINTH, accepted_at=NINTH)
    assert run.result.answer == f"{text}\nThe memory m1 was noted on 2027-03-03, so {meaning}."


async def test_what_was_said_today_needs_no_note(bench):
    run = await (await bench()).run(QUESTION, [NOTE], sent_at=THIRD, accepted_at=THIRD.replace(hour=23))
    assert run.result.answer == NOTE


@pytest.mark.parametrize(("when", "keys"), [("on Monday", ["audit"]), ("tomorrow", [])])
async def test_a_recalled_tomorrow_is_not_remembered_again_under_a_later_date(bench, when, keys):
    recalled, place = f"The audit is {when}.", "The audit is in Oslo."
    team = await bench(
        specialist={
            "claims": [claim(recalled, "m1"), claim(place, "d1")],
            "memories": [{"kind": "fact", "key": "audit", "text": f"{recalled} {place}"}],
        }
    )
    run = await team.run(QUESTION, [place], memories=[recalled], sent_at=NINTH, accepted_at=NINTH)
    assert [memory.key for memory in run.remembered[1:]] == keys


def test_only_words_that_count_from_the_day_of_speaking_are_relative():
    text = "Yesterday, 12 days ago, the day after tomorrow and next Friday, but not the last year of the war or Todays."
    assert relative_times(text) == ["yesterday", "12 days ago", "day after tomorrow", "next friday"]
