"""A support lead finds one decision, explains it to a customer, and asks again with a mended fact."""

from datetime import UTC, datetime, timedelta

import pytest
from playwright.async_api import expect

from tests.support.browser import marked, shows
from tests.support.server import OPERATOR
from tests.support.workplace import expense, refund


@pytest.mark.both_ways
@pytest.mark.presses("search", "copy-explanation", "mark-wrong", "decide-task")
async def test_a_declined_refund_is_found_explained_rated_and_asked_again(office, person):
    page, ben = person.page, marked("ben")
    await office.send("tasks", refund("r1", 3, user=ben), refund("r2", 41, user=ben), refund("r3", 50, user="ana"))
    await person.sign_in(office.tenant, **OPERATOR, name="Lena")

    await person.write("User", ben)
    await person.write("Output", "refund:decline")
    await person.press("Search")
    await expect(page.locator(".row .title")).to_have_text(["r2"])
    await page.reload()
    await expect(person.field("User")).to_have_value(ben)
    await person.follow("r2")

    await shows(person.card("Answer"), "decline", "the days since delivery of r2 is 41", "41 is more than 30")
    await shows(person.card("What it was given"), "RefundRequest", "120")
    await shows(person.card("Record"), "shop (key", ben)
    await person.press("Copy the explanation")
    await shows(person.card("Answer"), "Copied")
    assert "- 41 is more than 30" in await page.evaluate("navigator.clipboard.readText()")
    await person.press("No")
    await shows(page.get_by_role("status"), "Marked wrong")
    await page.reload()
    await shows(page.get_by_role("status"), "Marked wrong")

    await person.follow("Edit and ask again")
    await person.write("Value", "14")
    await person.press("Decide")
    await shows(person.card("Answer").locator(".output"), "approve")

    assert [tuple(row) for row in await office.rows("feedback", "task_id, correct")] == [("r2", False)]
    *earlier, (brief, result) = (await office.tasks()).values()
    assert [result.output["refund"] for _, result in earlier] == ["approve", "decline", "decline"]
    assert (result.output["refund"], brief.task.user, brief.actor.split()[0]) == ("approve", ben, "Lena")


async def test_each_filter_narrows_the_list_and_lives_in_the_address(office, person):
    page, titles = person.page, person.page.locator(".row .title")
    await office.send("tasks", refund("r1", 3), expense("c1", 80), expense("c2", 900))
    await person.sign_in(office.tenant, **OPERATOR)
    await person.choose("Team", "expenses")
    await expect(titles).to_have_text(["c2", "c1"])
    await person.choose("Status", "answered")
    await expect(titles).to_have_text(["c1"])
    assert page.url.endswith("#/tasks?team=expenses&status=answered")
    await page.go_back()
    await expect(titles).to_have_text(["c2", "c1"])
    await expect(person.field("Status")).to_have_value("")

    await person.follow("Clear")
    await expect(titles).to_have_count(3)
    await person.write("Words", "r1")
    await person.write("To", await page.evaluate("new Date().toLocaleDateString('sv')"))
    await person.press("Search")
    await expect(titles).to_have_text(["r1"])
    await person.write("To", f"{datetime.now(UTC) - timedelta(days=2):%F}")
    await person.press("Search")
    await shows(person.main, "No task matches")


@pytest.mark.presses("mark-right")
async def test_an_abstention_can_be_rated(office, person):
    await office.send("tasks", {"id": "t1", "question": "Which wine goes with risotto?"})
    await person.sign_in(office.tenant, **OPERATOR)
    await person.follow("abstained")
    await person.press("Yes")
    await shows(person.page.get_by_role("status"), "Marked right")
    assert [tuple(row) for row in await office.rows("feedback", "task_id, correct")] == [("t1", True)]
