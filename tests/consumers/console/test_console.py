"""The console in Chromium. Every field that a user can write holds markup, which must show as text."""

import json

import pytest
from playwright.async_api import async_playwright, expect

from tests.support.outside import program
from tests.support.scripted_model import claim, scripted_model
from tests.support.server import DEPOT, DISPUTE, OPERATOR, fact, ok, served
from veche_consumers.settings import Settings

expect.set_options(timeout=30_000)


def marked(name):
    return f'<img src=x class=planted onerror=alert(1)>"{name}"</p>'


@pytest.fixture
async def page():
    """Fails the test on a script error, a breach of the content policy, or a request to another host."""
    faults = []
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=program("chromium"))
        page = await browser.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: faults.append(dialog))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda request: request.url.startswith("http://127.0.0.1:") or faults.append(request.url))
        yield page
        await browser.close()
    assert faults == []


async def sign_in(page, tenant, **grants):
    await page.goto(f"{tenant.url}/#key={await tenant.secret(**grants)}")


async def shows(where, *texts):
    for text in texts:
        await expect(where).to_contain_text(text)
    await expect(where.page.locator(".planted")).to_have_count(0)


def card(page, title):
    return page.locator("section.card", has=page.get_by_role("heading", name=title, level=2))


async def press(where, name):
    await where.get_by_role("button", name=name, exact=True).click()


async def test_signing_in_and_out(server, tenant, page):
    await page.goto(server.link)
    await shows(page.locator(".identity"), "hearth")
    assert "veche_" not in page.url
    await press(page, "Sign out")

    await page.get_by_label("API key").fill("veche_wrong")
    await press(page, "Sign in")
    await shows(page.get_by_role("alert"), "unknown, expired or revoked")
    await page.get_by_label("API key").fill(await tenant.secret(tenant=marked("tenant"), rights=["read"]))
    await press(page, "Sign in")
    await expect(page.locator("nav a")).to_have_text(["Tasks", "Memory"])
    await shows(page.locator(".identity"), marked("tenant"))


async def test_a_task_shows_its_answer_quotes_memories_proof_and_flow(tenant, page):
    operator, user = await tenant.operator(), marked("user")
    vip = [{"subject": "c7", "predicate": "a", "object": "VipCustomer"}]
    for memory in [
        fact("C7 has a VIP contract.", id=marked("vip"), facts=vip),
        fact(f"The depot used to open at nine. {marked('old')}", id=marked("old id"), expires_at="2020-01-01"),
        fact(f"Be brief. {marked('constraint')}", kind="constraint"),
    ]:
        ok(await operator.post("/v1/memories", json=memory | {"source": "operator", "user": user}))
    await sign_in(page, tenant, **OPERATOR)

    question = f"When does the depot open? {marked('question')}"
    await page.get_by_label("question").fill(question)
    for name in ("user", "project", "session", "type"):
        await page.get_by_label(name, exact=True).fill(marked(name))
    await press(page, "Add a document")
    await page.get_by_label("title").fill(marked("title"))
    await page.get_by_label("text").fill(f"{marked('document')}\n\nThe depot opens at six. Parking is behind the hall.")
    for triple in [("t", "a", "Outage"), ("t", "raisedBy", "c7"), ("t", "refundDecision", f'"{marked("value")}"')]:
        await press(page, "Add a fact")
        for label, text in zip(("subject", "predicate", "object or value"), triple, strict=True):
            await page.get_by_label(label).last.fill(text)
    await page.get_by_label("asks").fill("priorty(t, ?p)")
    await press(page, "Decide")
    await shows(page.get_by_role("alert"), "ask[0]", "priority")
    await page.get_by_label("asks").fill("priority(t, ?p)\nrefundDecision(t, ?d)")
    await press(page, "Decide")

    await shows(page.locator(".heading"), "answered", question, *map(marked, ("user", "project", "session", "type")))
    await expect(page.locator("mark", has_text="depot")).to_have_text("The depot opens at six.")
    await shows(card(page, "Evidence"), marked("title"), marked("document"))
    await shows(card(page, "Rules"), "?p = highest", marked("value"))
    await shows(page.locator(".proof ul").first, "VipCustomer(c7)", f"from memory {marked('vip')}")
    await card(page, "Memory").get_by_text("out: expired").click()
    await shows(card(page, "Memory"), "in: constraint", marked("constraint"), marked("old id"), marked("old"))
    await shows(page.locator(".flow"), "intake", "specialist", "critic", "synthesis", "writeback")
    await shows(card(page, "Timeline"), "The depot opens at six.")
    await press(page, "Yes")
    await shows(page.get_by_role("status"), "Sent.")

    await page.get_by_role("link", name="Tasks").click()
    await shows(page.locator(".rows"), question, user)


async def test_an_escalation_shows_the_critics_rework_and_takes_a_ruling(tenant, page):
    documents = [document | {"id": marked(document["id"])} for document in DISPUTE["documents"]]
    ok(await (await tenant.client()).post("/v1/tasks", json=DISPUTE | {"id": marked("id"), "documents": documents}))
    await sign_in(page, tenant, **OPERATOR)
    await page.get_by_role("link", name="Escalations").click()
    await page.get_by_text(marked("id")).click()
    await shows(card(page, "Critic"), "conflict", "for rework", "Round 2", "still open")
    await shows(card(page, "Evidence"), marked("blog"), marked("forum"))

    await page.get_by_label("your ruling").fill(f"The Skarra Bridge is 1,210 metres long.\n\n{marked('ruling')}")
    await press(page, "Rule")
    await shows(page.locator(".heading"), "answered", f"follows {marked('id')}")
    await shows(card(page, "Evidence"), marked("ruling"))
    await expect(page.locator("mark.overruled")).to_have_text("The Skarra Bridge is 1,450 metres long.")
    await page.get_by_role("link", name="Escalations").click()
    await shows(page.locator("main"), "Nothing waits for a person.")


async def test_memories_are_reviewed_corrected_and_erased(tenant, page):
    operator, user = await tenant.operator(), marked("user")
    fields = {name: marked(name) for name in ("id", "text", "user", "project", "key", "author", "source_ref", "tags")}
    for memory in [fact("", kind="constraint") | fields, fact("Ana rows.", user=user), fact("Ben sails.", user="ben")]:
        ok(await operator.post("/v1/memories", json=memory))
    await sign_in(page, tenant, **OPERATOR, name=marked("reviewer"))
    main, dialog = page.locator("main"), page.get_by_role("dialog")

    await page.get_by_role("link", name="Review").click()
    await shows(page.locator(".memory"), "pending", *fields.values())
    await press(main, "Approve")
    await dialog.get_by_label("note").fill(marked("note"))
    await press(dialog, "Approve")
    await shows(main, "is active", "Nothing waits for review.")

    await page.get_by_role("link", name="Memory").click()
    await page.get_by_label("user").fill(user)
    await press(main, "Show")
    await expect(page.locator(".memory")).to_have_count(2)
    approved = page.locator(".memory", has_text=marked("text"))
    await approved.locator("summary").click()
    await shows(approved, marked("note"), marked("reviewer"))

    await press(page.locator(".memory", has_text="Ana rows."), "Correct")
    await dialog.get_by_label("text").fill(marked("correction"))
    await press(dialog, "Correct")
    await expect(page.locator(".memory .text")).to_have_text([marked("correction"), marked("text")])
    await press(approved, "Erase")
    await press(dialog, "Erase")
    await shows(main, "Erased 1 memory")
    await press(main, "Erase this user")
    await shows(dialog, user)
    await press(dialog, "Erase")
    await shows(main, "Erased 2 memories", "There are no such memories.")
    assert [memory["text"] for memory in ok(await operator.get("/v1/memories?status=any"))["memories"]] == [
        "Ben sails."
    ]


async def test_a_running_task_can_be_cancelled_or_watched_to_its_end(held, dsn, tmp_path, page):
    async def paste_a_task():
        await page.get_by_role("link", name="Ask", exact=True).click()
        await page.get_by_text("Or paste a task as JSON").click()
        await page.get_by_label("task", exact=True).fill(json.dumps(DEPOT))
        await press(page, "Send")
        await shows(page.locator("main"), "running", "unfinished")

    async with served(Settings(postgres=dsn, data=tmp_path, drain_seconds=0)) as tenant:
        await sign_in(page, tenant)
        await paste_a_task()
        await press(page, "Cancel the task")
        await shows(page.locator(".heading"), "cancelled")
        await paste_a_task()
        held.set()
        await shows(page.locator(".heading"), "answered", "1 model call")


async def test_a_computed_answer_shows_its_short_answer_basis_and_working(dsn, tmp_path, monkeypatch, page):
    fares = "The train was 84 euros. The hostel was 131 euros."
    total = claim(f"It cost 215 euros. {marked('sum').replace('(1)', '')}", "d1", fares) | {"working": "84 + 131 = 215"}
    reply = {"claims": [total], "short_answer": "215 euros", "objections": []}
    task = {"id": "t1", "question": "What did the journey cost?", "documents": [{"title": "Fares", "text": fares}]}
    async with scripted_model(lambda call: reply) as model:
        for name, value in {"MODEL_URL": model.url, "MODEL": "scripted"}.items():
            monkeypatch.setenv(f"VECHE_{name}", value)
        async with served(Settings(postgres=dsn, data=tmp_path)) as tenant:
            result = ok(await (await tenant.operator()).post("/v1/tasks", json=task))
            assert (result["short_answer"], result["claims"][0]["basis"]) == ("215 euros", "BASIS_COMPUTED")
            await sign_in(page, tenant, **OPERATOR)
            await page.get_by_role("link", name="Tasks").click()
            await page.get_by_text(task["question"]).click()
            await shows(page.locator(".short-answer"), "215 euros")
            await shows(card(page, "Answer").locator(".claims"), "computed", "84 + 131 = 215", total["text"])
