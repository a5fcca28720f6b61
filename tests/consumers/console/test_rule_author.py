"""A rule author reads a team, sees which rules fire, compares its shadow, and tries facts against it."""

import pytest
from playwright.async_api import expect

from tests.support.browser import shows
from tests.support.deployment import until
from tests.support.server import OPERATOR
from tests.support.workplace import expense


@pytest.mark.both_ways
@pytest.mark.presses("add-row", "remove-row", "try-rules", "clear-task")
async def test_a_team_is_read_compared_with_its_shadow_and_tried(office, person):
    page = person.page
    await office.send("tasks", expense("c1", 80), expense("c2", 450), expense("c3", 640))
    client = await office.tenant.operator()

    async def is_compared():
        return not (await client.get("/v1/teams/expenses")).json()["summary"]["shadow"]["waiting"]

    await until(is_compared)
    await person.sign_in(office.tenant, **OPERATOR)
    await person.visit("Teams")
    await shows(person.main, "decline-late")
    await person.follow("expenses")
    await shows(page.locator(".heading"), "The expenses team", "activated by Omar")
    await person.choose("Period", "today")
    for rule, usage in {"pay-small": "2 tasks", "pay-approved": "no task", "add-up": "3 tasks"}.items():
        await shows(page.locator(".rule", has_text=rule), usage)
    await person.follow("2 tasks", page.locator(".rule", has_text="pay-small"))
    await expect(page.locator(".row .title")).to_have_text(["c2", "c1"])
    await page.go_back()

    await person.follow("Vocabulary")
    await shows(person.main, "expense claim", "filedBy", "reject, pay")
    await person.follow("Versions")
    await expect(page.locator(".trail .meta b")).to_have_text(["Omar", "Ines"])
    await person.follow("Shadow")
    await shows(person.card("The shadow"), "started by Kari")
    in_force, shadow = (page.locator(".case", has_text="c2").locator(".part").nth(at) for at in range(2))
    await person.unfold("Proofs", shadow)
    await shows(in_force, "answered", "pay")
    await shows(shadow, "escalated", "450 > 400")

    await person.visit("Ask")
    await person.choose("Team", "expenses")
    for fact in ["c9 filedBy ines", "c9 approvedBy ines", "c9 line l", "l amount 12.5", "l receipt 0042"]:
        await person.add_fact(*fact.split())
    await person.press("Remove fact 2")
    await person.press("Try the rules only")
    await shows(person.card("What the rules say"), "?value = pay", "by pay-small")
    assert list(await office.tasks()) == ["c1", "c2", "c3"]
    await person.press("Decide")
    await shows(person.card("Answer").locator(".output"), "pay", "12.5")

    *_, (brief, result) = (await office.tasks()).values()
    assert (brief.team, result.output["decision"]) == ("expenses", "pay")
    assert [fact.predicate for fact in brief.task.facts] == ["filedBy", "line", "amount", "receipt"]
    assert brief.task.facts[-1].value.string_value == "0042"
    await person.visit("Ask")
    await person.press("Clear the form")
    await expect(page.locator(".removable")).to_have_count(0)


async def test_the_form_is_kept_for_mending_a_slip(office, person):
    await person.sign_in(office.tenant, **OPERATOR)
    await person.visit("Ask")
    await person.add_fact("t1", "a", "Outage")
    await person.add_fact("t1", "raisedBy", "c7")
    await person.write("Asks", "priorty(t2, ?p)")
    await person.press("Decide")
    await shows(person.page.get_by_role("alert"), "In ask 1:", "priority")
    await person.write("Asks", "priority(t2, ?p)")
    await person.press("Decide")
    await shows(person.card("Answer").locator(".output"), "high")
    await shows(person.card("Answer"), "None of the task's facts mentions t2.")

    await person.page.go_back()
    await expect(person.field("Value")).to_have_value("c7")
    await person.write("Asks", "priority(t1, ?p)")
    await person.press("Decide")
    await shows(person.card("Proofs"), "?p = high")


async def test_deciding_again_after_a_lost_reply_makes_one_task(office, person):
    async def lose_the_reply(route):
        assert (await route.fetch()).ok
        await route.abort()

    await person.sign_in(office.tenant, **OPERATOR)
    await person.visit("Ask")
    await person.add_fact("t1", "a", "Ticket")
    await person.page.route("**/v1/tasks?wait=0", lose_the_reply, times=1)
    await person.press("Decide")
    await shows(person.page.get_by_role("alert"), "It is safe to try again.")
    await person.press("Decide")
    await shows(person.card("Answer"), "normal")
    assert len(await office.tasks()) == 1
