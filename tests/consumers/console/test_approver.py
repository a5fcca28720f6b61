"""An approver works through the cases that wait for a person, and the memories that wait for review."""

import pytest
from playwright.async_api import expect

from tests.support.browser import marked, shows
from tests.support.server import DISPUTE, OPERATOR, fact
from tests.support.workplace import expense, triple

MANAGER = fact("Olek is a manager.", source="operator", team="expenses", facts=[triple("olek", "a", "Manager")])


def tips(*texts, **fields):
    return {"add": {"memories": [fact(text, source="web", **fields) for text in texts]}}


@pytest.mark.both_ways
@pytest.mark.presses("decide-case", "take-suggestion", "take-side", "send-ruling")
async def test_a_claim_is_approved_and_a_dispute_is_ruled_on_from_the_queue(office, person):
    page = person.page
    await office.send("memories", MANAGER)
    await office.send("tasks", expense("c1", 640), DISPUTE | {"id": marked("bridge")})
    await person.sign_in(office.tenant, **OPERATOR, name="Olek")
    await person.visit("Approvals")
    dispute, claim = page.locator(".case").first, page.locator(".case").last
    await shows(dispute, marked("bridge"), "1,450 metres", "1,210 metres")
    await shows(claim, "A claim above 500 euros needs a manager's approval", "640", "shop (key")

    await person.press("Decide", claim)
    await shows(person.dialog, "R-c1")
    await person.press("Send the decision")
    await shows(page.get_by_role("alert"), "The rules read only facts")
    await person.press("c1 approvedBy …")
    await person.write("Value", "olek")
    await person.write("Your note", marked("note"))
    await person.press("Send the decision")
    await shows(claim, "Decided.", "The decision of c1 is pay")
    await expect(claim.get_by_role("status")).to_be_focused()

    await person.press("Decide", dispute)
    await person.press("This holds", page.locator(".option", has_text="1,210"))
    await person.press("Send the decision")
    await shows(dispute, "Decided.")
    await person.follow("ruling-", dispute)
    await shows(person.card("Record"), marked("bridge"), "Olek (key")
    await expect(page.locator("mark.overruled")).to_have_text("The Skarra Bridge is 1,450 metres long.")
    await person.visit("Approvals")
    await shows(person.main, "Nothing waits for a person")

    _, _, (approval, paid), (ruling, ruled) = (await office.tasks()).values()
    assert (approval.task.follows, approval.actor.split()[0], paid.output["decision"]) == ("c1", "Olek", "pay")
    assert approval.task.documents[0].text == marked("note")
    assert (ruling.task.follows, "1,210" in ruled.answer, "1,450" in ruled.answer) == (marked("bridge"), True, False)


async def test_a_claim_is_refused_with_a_reason(office, person):
    await office.send("tasks", expense("c1", 640))
    await person.sign_in(office.tenant, **OPERATOR)
    await person.visit("Approvals")
    await person.press("Decide")
    await person.press("Refuse c1, because …")
    await person.write("Value", "it was a private trip")
    await person.press("Send the decision")
    await shows(person.page.locator(".case"), "The decision of c1 is reject", "it was a private trip")


@pytest.mark.presses("decide-here")
async def test_a_decision_that_settles_nothing_leads_to_the_case_that_is_still_open(office, person):
    await office.send("tasks", expense("c1", 640))
    await person.sign_in(office.tenant, **OPERATOR)
    await person.follow("c1")
    await person.press("Decide")
    await person.add_fact("c1", "approvedBy", "nobody")
    await person.press("Send the decision")
    await shows(person.page.locator(".heading"), "decided")
    await person.follow("ruling-")
    await shows(person.card("Answer"), "This case waits for a person.")
    await shows(person.card("What it was given"), "nobody", "R-c1")


@pytest.mark.both_ways
@pytest.mark.presses("open-approve", "approve", "open-correct", "correct", "open-retract", "retract")
async def test_pending_memories_are_approved_corrected_and_turned_down(office, person):
    good, slip, bad = marked("The ferry is red."), "Buses stop at the mill.", "Parking is free."
    await office.send("memory-commands", tips(good, slip, bad))
    await person.sign_in(office.tenant, **OPERATOR, name=marked("Olga"))
    await person.visit("Review")
    first, second, third = (person.page.locator(".memory").nth(at) for at in range(3))

    await person.press("Approve", first)
    await person.write("Note", marked("note"))
    await person.press("Approve")
    await shows(first, "active", "Approved.")
    await person.press("Correct", second)
    await person.write("Text", "Buses stop at the school.")
    await person.press("Correct and approve")
    await shows(second, "active", "Buses stop at the school.")
    await person.press("Turn down", third)
    await person.press("Turn down")
    await shows(third, "retracted")
    await person.follow("History", first)
    await shows(person.card("Changes"), marked("note"), marked("Olga"))

    statuses = {good: "active", slip: "superseded", "Buses stop at the school.": "active", bad: "retracted"}
    assert await office.statuses() == statuses


async def test_a_stale_review_changes_nothing_and_names_who_came_first(office, person):
    await office.send("memories", fact("The ferry is red.", id="m", source="web"))
    await person.sign_in(office.tenant, **OPERATOR)
    await person.visit("Review")
    await person.press("Turn down")
    await office.send("memory-commands", {"approve": {"id": "m"}}, name="Piet")
    await person.press("Turn down")
    await shows(person.page.locator(".memory"), "Already approved by Piet", "active")
    assert await office.statuses() == {"The ferry is red.": "active"}


async def test_a_queue_that_clearance_hides_says_so(office, person):
    await office.send("memory-commands", tips("The ferry is red.", sensitivity="restricted"))
    await person.sign_in(office.tenant, **OPERATOR | {"clearance": "internal"})
    await person.visit("Review")
    await shows(
        person.main, "clearance is internal, so personal and restricted memories are hidden", "that you may see"
    )


@pytest.mark.presses("show-more")
async def test_acting_on_the_61st_item_keeps_the_place_the_filter_and_the_focus(office, person):
    page = person.page
    await office.send("memory-commands", tips(*(f"Locker {number} is taken." for number in range(70)), project="hall"))
    await person.sign_in(office.tenant, **OPERATOR)
    await page.goto(address := f"{office.tenant.url}/#/memory?project=hall&status=pending")
    await person.press("Show more")
    card = page.locator(".memory").nth(60)
    await person.press("Approve", card)
    await person.press("Approve")
    await expect(card.get_by_role("status")).to_be_focused()
    await expect(card.get_by_role("status")).to_be_in_viewport()
    await expect(page.locator(".memory")).to_have_count(70)
    assert page.url == address

    text = await page.locator(".memory .text").nth(61).inner_text()
    await person.follow("History", page.locator(".memory").nth(61))
    await shows(person.main, "History of a memory", text)
    await page.go_back()
    await expect(page.locator(".memory:focus-within", has_text=text)).to_be_in_viewport()
