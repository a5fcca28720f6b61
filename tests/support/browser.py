"""A person at Chromium, who works either with the mouse or with the keyboard alone."""

from contextlib import asynccontextmanager
from pathlib import Path

from playwright.async_api import async_playwright, expect

from tests.support.outside import program

expect.set_options(timeout=30_000)

_MOST_TABS = 400
_REPORT_PRESSES = """addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (button) reportPress(button.name);
}, true)"""
# 0 if it has the focus, 1 if it comes after what has, and -1 if before.
_WHERE = """(target) => {
  if (target === document.activeElement) return 0;
  return document.activeElement.compareDocumentPosition(target) & Node.DOCUMENT_POSITION_FOLLOWING ? 1 : -1;
}"""


def marked(name):
    """Markup, which a page must show as text."""
    return f'<img src=x class=planted onerror=alert(1)>"{name}"</p>'


async def shows(where, *texts):
    for text in texts:
        await expect(where).to_contain_text(text)
    await expect(where.page.locator(".planted")).to_have_count(0)


class Person:
    """Works with the mouse. Each action looks within the open dialog, if `within` does not say where."""

    def __init__(self, page):
        self.page, self.pressed = page, set()
        self.main, self.dialog = page.locator("main"), page.get_by_role("dialog")
        self._front = page.locator("dialog[open], body:not(:has(dialog[open]))")

    def card(self, title):
        return self.page.locator("section.card", has=self.page.get_by_role("heading", name=title, level=2))

    def field(self, label, within=None):
        return (within or self._front).get_by_label(label, exact=True).last

    async def sign_in(self, tenant, **grants):
        await self.page.goto(f"{tenant.url}/#key={await tenant.secret(**grants)}")
        await expect(self.page.locator(".identity")).to_contain_text(grants.get("name", "test"))

    async def press(self, name, within=None):
        await self._activate((within or self._front).get_by_role("button", name=name, exact=True), "Enter")

    async def follow(self, name, within=None):
        await self._activate((within or self._front).get_by_role("link", name=name), "Enter")

    async def visit(self, name):
        await self._activate(self.page.locator(".bar").get_by_role("link", name=name, exact=True), "Enter")
        await expect(self.page).to_have_title(f"{name} · Veche")

    async def unfold(self, text, within=None):
        await self._activate((within or self._front).locator("summary", has_text=text), "Enter")

    async def tick(self, label):
        await self._activate(self._front.get_by_role("checkbox", name=label), "Space")

    async def write(self, label, text, within=None):
        await self.field(label, within).fill(text)

    async def choose(self, label, option):
        await self.field(label).select_option(label=option)

    async def add_fact(self, *triple):
        facts = self._front.locator(".fact-rows")
        await self.press("Add a fact", facts)
        for label, text in zip(("Subject", "Property", "Value"), triple, strict=True):
            await self.write(label, text, facts)

    async def attach(self, label, *files):
        async with self.page.expect_file_chooser() as chooser:
            await self._activate(self.field(label), "Space")
        await (await chooser.value).set_files(files)

    async def download(self, name):
        """The name and the text of the file that the button saves."""
        async with self.page.expect_download() as saving:
            await self.press(name)
        saved = await saving.value
        return saved.suggested_filename, Path(await saved.path()).read_text("utf-8-sig")  # noqa: ASYNC240

    async def _activate(self, target, key):
        await target.click()


class KeyboardPerson(Person):
    """Reaches everything with Tab, so whatever the keyboard cannot reach fails the test."""

    async def write(self, label, text, within=None):
        await self._activate(self.field(label, within), "ControlOrMeta+a")
        await (self.page.keyboard.insert_text(text) if text else self.page.keyboard.press("Delete"))

    async def choose(self, label, option):
        field = self.field(label)
        await self._reach(field)
        await self.page.keyboard.type(option.split()[0])
        await expect(field.locator("option:checked")).to_have_text(option)

    async def _activate(self, target, key):
        await self._reach(target)
        await self.page.keyboard.press(key)

    async def _reach(self, target):
        await expect(target).to_be_visible()
        for _ in range(_MOST_TABS):
            if not (direction := await target.evaluate(_WHERE)):
                return
            await self.page.keyboard.press("Tab" if direction > 0 else "Shift+Tab")
        raise AssertionError(f"Tab does not reach {target}")


@asynccontextmanager
async def at_the_browser(kind):
    """Fails on a script error, a breach of the content policy, or a request to another host."""
    faults = []
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=program("chromium"))
        page = await browser.new_page(permissions=["clipboard-read", "clipboard-write"], locale="en-GB")
        person = kind(page)
        await page.expose_function("reportPress", lambda name: person.pressed.add(name))
        await page.add_init_script(_REPORT_PRESSES)
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("dialog", lambda dialog: faults.append(dialog))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda request: "http://127.0.0.1:" in request.url[:22] or faults.append(request.url))
        yield person
        await browser.close()
    assert not faults, faults
