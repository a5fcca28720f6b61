"""Adding to memory, finding what is there, and correcting it."""

import pytest
from playwright.async_api import expect

from tests.support.browser import marked, shows
from tests.support.server import OPERATOR, fact
from tests.support.workplace import triple


@pytest.mark.both_ways
@pytest.mark.presses("open-add", "add-memory", "open-upload", "upload")
async def test_a_memory_is_added_found_and_corrected_and_documents_are_uploaded(office, person, tmp_path):
    page, texts = person.page, person.page.locator(".memory .text")
    old, new = (f"Refunds take {days} days. {marked('policy')}" for days in ("ten", "five"))
    (handbook := tmp_path / "handbook.md").write_text("# Warranty\n\nGrinders have a warranty of three years.")
    (broken := tmp_path / "broken.pdf").write_bytes(b"%PDF-1.4")
    await person.sign_in(office.tenant, **OPERATOR)
    await person.visit("Memory")
    await shows(person.main, "Nothing is remembered yet")

    await person.press("Add a memory")
    await person.write("Text", old)
    await person.write("Key", "refund-time")
    await person.press("Remember")
    await shows(page.get_by_role("status"), "is active")
    await person.press("Upload documents")
    await person.attach("Files", handbook, broken)
    await person.press("Upload")
    await shows(page.get_by_role("status"), "handbook.md, edition 1: 1 passage.", "broken.pdf was not stored.")
    await person.follow("handbook.md", page.get_by_role("status"))
    await expect(texts).to_have_text(["Warranty Grinders have a warranty of three years."], use_inner_text=True)

    await person.write("Document", "")
    await person.write("Words", "refunds")
    await person.press("Search")
    await expect(texts).to_have_text([old])
    await person.follow("History")
    await person.press("Correct")
    await person.write("Text", new)
    await person.press("Correct")
    await expect(person.card("Texts").locator("blockquote")).to_have_text([old, new])
    await expect(page.locator("del, ins")).to_have_text(["ten", "five"])

    stored = await office.memories()
    assert sorted((await office.statuses()).values()) == ["active", "active", "superseded"]
    assert (stored[new].key, stored[new].standing.version_of) == ("refund-time", stored[old].id)
    assert {memory.origin.document for memory in stored.values()} == {"", "handbook.md"}


async def test_correcting_a_text_asks_about_its_facts(office, person):
    await office.send("memories", fact("C7 is a VIP.", source="operator", facts=[triple("c7", "a", "VipCustomer")]))
    await person.sign_in(office.tenant, **OPERATOR)
    await person.visit("Memory")
    await person.press("Correct")
    await person.write("Text", "C7 has a VIP contract.")
    await person.press("Correct")
    await expect(person.dialog.get_by_role("checkbox", name="These facts still hold")).to_be_focused()
    assert list(await office.memories()) == ["C7 is a VIP."]
    await person.tick("These facts still hold")
    await person.press("Correct")
    await shows(person.page.get_by_role("status"), "Corrected.")

    await person.press("Correct")
    await person.write("Text", "C8 has a VIP contract.")
    await person.write("Subject", "c8")
    await person.press("Correct")
    await expect(person.page.locator(".memory > .facts")).to_contain_text("c8")
    await person.press("Retract")
    await person.tick("It was right once")
    await person.press("Retract")
    await shows(person.page.get_by_role("status"), "Marked out of date.")
    subjects = {text[:6]: memory.facts[0].subject for text, memory in (await office.memories()).items()}
    assert subjects == {"C7 is ": "c7", "C7 has": "c7", "C8 has": "c8"}
    assert set((await office.statuses()).values()) == {"superseded"}


async def test_every_field_of_a_memory_shows_as_text_and_finds_it(office, person):
    names = ("id", "user", "project", "session", "key")
    fields = {name: marked(name) for name in (*names, "text", "author", "source_ref", "tags")}
    await office.send("memories", fact("") | fields, fact("Ben sails.", user="ben"))
    await person.sign_in(office.tenant, **OPERATOR)
    await person.visit("Memory")
    for name in names:
        await expect(person.page.locator(".memory")).to_have_count(2)
        await person.write(name.capitalize(), fields[name])
        await person.press("Search")
        await expect(person.page.locator(".memory")).to_have_count(1)
        await shows(person.page.locator(".memory"), *fields.values())
        await person.follow("Clear")
