"""Signing in with a key or through the identity provider, and what ends a visit."""

import pytest
from playwright.async_api import expect

from tests.support.browser import marked, shows
from tests.support.identity_provider import identity_provider
from tests.support.server import DISPUTE, OPERATOR, ok, served
from veche_consumers.settings import Settings


@pytest.mark.presses("sign-in-with-key", "sign-out")
async def test_a_key_opens_the_pages_that_its_rights_allow(office_server, office, person):
    page = person.page
    await page.goto(office_server.link)
    await shows(page.locator(".identity"), "hearth")
    assert "veche_" not in page.url
    await person.press("Sign out")

    await person.write("API key", "veche_wrong")
    await person.press("Sign in")
    await shows(page.get_by_role("alert"), "unknown, expired or revoked")
    await person.write("API key", await office.tenant.secret(tenant=marked("tenant"), rights=["read"]))
    await person.press("Sign in")
    await expect(page.locator("nav a")).to_have_text(["Tasks", "Memory", "Teams", "Audit"])
    await shows(page.locator(".identity"), marked("tenant"), "internal clearance")
    await page.goto(f"{office.tenant.url}/#/erasure")
    await shows(person.main, "It needs the right “erase”.")


async def test_a_revoked_key_takes_its_data_off_an_idle_page(office, person):
    page = person.page
    await page.clock.install()
    await office.send("tasks", DISPUTE)
    await person.sign_in(office.tenant, **OPERATOR, name="Olga")
    await person.visit("Approvals")
    await person.press("Decide")
    await shows(person.dialog, "Skarra")
    (key,) = [row for row in await office.rows("api_keys") if row["name"] == "Olga"]
    await office.tenant.keys.revoke(key["id"])
    await page.clock.fast_forward(31_000)
    await shows(person.main, "Sign in to Veche", "revoked")
    await expect(page.locator("body")).not_to_contain_text("Skarra")


async def test_going_back_closes_a_dialog(office, person):
    await person.sign_in(office.tenant, **OPERATOR)
    await person.visit("Memory")
    await person.choose("Status", "any")
    for title in ("Memory", "Tasks"):
        await person.press("Add a memory")
        await expect(person.dialog).to_be_visible()
        await person.page.go_back()
        await expect(person.dialog).to_have_count(0)
        await expect(person.page.locator("h1")).to_have_text(title)


@pytest.mark.presses("sign-in-with-provider")
async def test_the_company_login_leads_to_the_linked_page_and_goes_on_record(dsn, tmp_path, person):
    settings = Settings(postgres=dsn, data=tmp_path, team="support")
    async with identity_provider() as provider, served(settings, **provider.settings) as acme:
        operator = await acme.operator()
        ok(await operator.post("/v1/tasks", json=DISPUTE | {"id": "bridge"}))
        await person.page.goto(f"{acme.url}/#/tasks/bridge")
        await person.press("Sign in with your company account")
        await shows(person.page.locator(".identity"), "olga", "acme")
        assert person.page.url == f"{acme.url}/#/tasks/bridge"

        await person.press("Decide")
        await person.write("Your ruling", "It is 1,210 metres long.")
        await person.press("Send the decision")
        await person.follow("ruling-")
        await shows(person.card("Record"), "olga (oidc 7f3a)")
        await person.press("Sign out")
        await shows(person.main, "Sign in to Veche")
        assert "logout" in provider.requests
