"""A privacy officer erases a person with a preview and a receipt, and exports a period for an auditor."""

import csv
import json

import pytest
from playwright.async_api import expect

from tests.support.browser import marked, shows
from tests.support.server import OPERATOR, fact
from tests.support.workplace import refund
from veche_schemas.v1.result_pb2 import STATUS_ANSWERED, STATUS_ERASED


@pytest.mark.both_ways
@pytest.mark.presses(
    "preview-erasure",
    "preview-similar-user",
    "erase",
    "save-receipt-text",
    "save-receipt-json",
    "find-receipts",
    "download-audit",
)
async def test_a_person_is_previewed_and_erased_and_the_receipt_is_saved_and_found_again(office, person):
    page, rows = person.page, marked("Zoe rows.")
    await office.send("memories", fact(rows, user="zoe"), fact("Ben sails.", user="ben"))
    await office.send("tasks", refund("zoes", 3, user="zoe"), refund("bens", 3, user="ben"))
    await person.sign_in(office.tenant, **OPERATOR, name="Priya")
    await person.visit("Erasure")

    await person.write("User", "Zoe")
    await person.press("Preview")
    await shows(person.dialog, "There is no such user")
    await expect(person.dialog.get_by_role("button", name="Erase")).to_have_count(0)
    await person.press("Preview “zoe”")
    await shows(person.dialog, rows, "zoes")
    assert rows in await office.memories()
    await person.press("Erase 1 memory and 1 task")

    await shows(page.locator(".receipt"), "The user “zoe”", "1 memory and 1 task", "Priya (key")
    name, text = await person.download("Save as text")
    assert (name.endswith(".txt"), "Removed: 1 memory and 1 task" in text) == (True, True)
    record = json.loads((await person.download("Save as JSON"))[1])
    assert (record["target"], record["receipt"]["tasks"]) == ({"user": "zoe"}, 1)
    await person.follow("All receipts")
    await person.write("Receipts of the user", "ben")
    await person.press("Find")
    await shows(person.main, "No receipt for this user")
    await person.write("Receipts of the user", "zoe")
    await person.press("Find")
    await person.follow("zoe")
    await shows(person.main, f"Erasure receipt no. {record['receipt']['revision']}")

    await person.visit("Audit")
    name, text = await person.download("Download")
    cells = {cell for row in csv.reader(text.splitlines(keepends=True)) for cell in row}
    assert (name.endswith(".csv"), "bens" in cells, "Priya" in text, "Zoe rows" in text) == (True, True, True, False)
    await person.choose("Format", "JSON Lines, for a program")
    assert "bens" in str([json.loads(line) for line in (await person.download("Download"))[1].splitlines()])

    assert list(await office.memories()) == ["Ben sails."]
    assert dict(await office.rows("tasks", "id, status")) == {"zoes": STATUS_ERASED, "bens": STATUS_ANSWERED}


@pytest.mark.presses("open-erase", "close-dialog")
async def test_erasing_a_memory_shows_the_tasks_that_go_with_it(office, person):
    await office.send("memories", fact("The depot opens at six.", id=marked("hours"), source="operator"))
    await office.send("tasks", {"id": "reader", "question": "When does the depot open?"})
    await person.sign_in(office.tenant, **OPERATOR)
    await person.visit("Memory")
    await person.press("Erase")
    await shows(person.dialog, marked("hours"), "reader")
    await person.press("Close")
    await expect(person.page.get_by_role("button", name="Erase", exact=True)).to_be_focused()
    assert list(await office.memories()) == ["The depot opens at six."]

    await person.press("Erase")
    await person.dialog.locator("button.danger").click()
    await person.follow("Open the receipt")
    await shows(person.page.locator(".receipt"), marked("hours"), "1 task")
    assert await office.memories() == {}
    await person.visit("Tasks")
    await person.follow("reader")
    await shows(person.main, "The content of this task was erased.")


async def test_the_preview_leads_to_what_only_mentions_the_person(office, person):
    await office.send("memories", fact("Zoe has the key to the depot."), fact("Ben sails."))
    await person.sign_in(office.tenant, **OPERATOR)
    await person.visit("Erasure")
    await person.write("User", "zoe")
    await person.press("Preview")
    await shows(person.dialog, "no such user", "What only mentions this person")
    await person.follow("memories")
    await expect(person.page.locator(".memory .text")).to_have_text(["Zoe has the key to the depot."])
