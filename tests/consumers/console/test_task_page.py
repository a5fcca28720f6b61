"""The page of one task. Every field that a user can write holds markup, which must show as text."""

import json

import pytest
from playwright.async_api import expect

from tests.support.browser import marked, shows
from tests.support.scripted_model import claim, scripted_model
from tests.support.server import DEPOT, DISPUTE, OPERATOR, fact, ok, served
from tests.support.workplace import expense, triple
from veche_consumers.settings import Settings

NAMES = ("user", "project", "session", "type")


async def test_a_task_shows_from_the_top_all_that_it_was_given_and_all_that_it_did(office, person):
    page = person.page
    memories = [
        fact("C7 has a VIP contract.", id=marked("vip"), facts=[triple("c7", "a", "VipCustomer")]),
        fact(f"The depot used to open at nine. {marked('old')}", id=marked("old id"), expires_at="2020-01-01"),
        fact(f"Be brief. {marked('constraint')}", kind="constraint"),
    ]
    await office.send("memories", *(memory | {"source": "operator", "user": marked("user")} for memory in memories))
    await person.sign_in(office.tenant, **OPERATOR)
    await person.visit("Ask")
    await person.write("Question", question := f"When does the depot open? {marked('question')}")
    for name in NAMES:
        await person.write(name.capitalize(), marked(name))
    quoted = f"{marked('document')}\n\nThe depot opens at six. Parking is behind the hall."
    for title, text in {marked("title"): quoted, "Menu": "Soup is served on Fridays."}.items():
        await person.press("Add a document")
        await person.write("Title", title)
        await person.write("Text", text)
    for given in [("t", "a", "Outage"), ("t", "raisedBy", "c7"), ("t", "violation", marked("value"))]:
        await person.add_fact(*given)
    await person.write("Asks", "priority(t, ?p)\nviolation(t, ?why)")
    await person.press("Decide")

    await shows(page.locator(".heading"), "answered", question)
    assert await page.evaluate("scrollY") == 0
    await shows(person.card("Record"), *map(marked, NAMES))
    await shows(person.card("What it was given"), "Soup is served on Fridays.", "raisedBy", "priority(t, ?p)")
    await expect(page.locator("mark", has_text="depot")).to_have_text("The depot opens at six.")
    await shows(person.card("Evidence"), marked("title"), marked("document"))
    await shows(person.card("Proofs"), "?p = highest", marked("value"))
    await shows(page.locator(".proof ul").first, "VipCustomer(c7)", f"from memory {marked('vip')}")
    await person.unfold("out: expired")
    await shows(person.card("Memory"), "in: constraint", marked("constraint"), marked("old id"), marked("old"))
    await shows(page.locator(".flow"), "intake", "specialist", "critic", "synthesis", "writeback")
    await shows(person.card("How the team worked"), "The depot opens at six.")
    await person.visit("Tasks")
    await shows(page.locator(".rows"), question, marked("user"))


async def test_an_escalation_shows_the_critics_rework(office, person):
    documents = [document | {"id": marked(document["id"])} for document in DISPUTE["documents"]]
    await office.send("tasks", DISPUTE | {"id": marked("id"), "documents": documents})
    await person.sign_in(office.tenant)
    await person.follow(marked("id"))
    await shows(person.card("Critic"), "conflict", "for rework", "Round 2", "still open")
    await shows(person.card("Evidence"), marked("blog"), marked("forum"))


@pytest.mark.presses("send-pasted-task", "cancel-task")
async def test_a_cancelled_follower_reopens_its_case_and_a_running_task_is_watched_to_its_end(
    held, dsn, tmp_path, person
):
    heading = person.page.locator(".heading")
    approval = [triple("case", "approvedBy", "olek"), triple("olek", "a", "Manager")]

    async def paste(task):
        await person.visit("Ask")
        await person.page.reload()
        await person.unfold("Or paste a task as JSON")
        await person.write("Task", json.dumps(task))
        await person.press("Send")
        await shows(person.main, "running", "unfinished")

    async with served(Settings(postgres=dsn, data=tmp_path, team="expenses", drain_seconds=0)) as tenant:
        ok(await (await tenant.operator()).post("/v1/tasks", json=expense("case", 640, team="")))
        await person.sign_in(tenant, **OPERATOR)
        await paste(DEPOT | {"id": "follower", "follows": "case", "facts": approval})
        await person.follow("case")
        await shows(heading, "decided")
        await person.follow("follower")
        await person.press("Cancel the task")
        await shows(heading, "cancelled")
        await shows(person.card("Record"), "Cancelled by")
        await person.follow("case")
        await expect(person.card("Answer").get_by_role("button", name="Decide")).to_be_visible()

        await paste(DEPOT)
        held.set()
        await shows(heading, "answered")
        await shows(person.card("Record"), "call")


async def test_a_long_question_opens_the_page_and_is_shown_whole_below(office, person):
    email = "Hello,\n\n" + "my grinder 🙂 has stopped. " * 30 + "\n\nWhen does the depot open?"
    await office.send("tasks", DEPOT | {"id": "email", "question": email})
    await person.sign_in(office.tenant, **OPERATOR)
    await person.follow("my grinder")
    await expect(person.card("What it was given").locator(".prose")).to_have_text(email)
    await expect(person.page.locator("h1")).to_have_text(f"{email[:120]}…")


async def test_a_computed_answer_shows_its_short_answer_basis_and_working(dsn, tmp_path, monkeypatch, person):
    fares = "The train was 84 euros. The hostel was 131 euros."
    total = claim(f"It cost 215 euros. {marked('sum').replace('(1)', '')}", "d1", fares) | {"working": "84 + 131 = 215"}
    reply = {"claims": [total], "short_answer": "215 euros", "objections": []}
    task = {"id": "t1", "question": "What did the journey cost?", "documents": [{"title": "Fares", "text": fares}]}
    async with scripted_model(lambda call: reply) as model:
        for name, value in {"MODEL_URL": model.url, "MODEL": "scripted"}.items():
            monkeypatch.setenv(f"VECHE_{name}", value)
        async with served(Settings(postgres=dsn, data=tmp_path)) as tenant:
            ok(await (await tenant.operator()).post("/v1/tasks", json=task))
            await person.sign_in(tenant, **OPERATOR)
            await person.follow(task["question"])
            await shows(person.page.locator(".short-answer"), "215 euros")
            await shows(person.card("Answer").locator(".claims"), "computed", "84 + 131 = 215", total["text"])
