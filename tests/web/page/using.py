"""What a user does on the page, and what must hold on every view."""

import csv
import re
from pathlib import Path

from axe_playwright_python.async_playwright import Axe
from playwright.async_api import expect

from scripts.take_picture import settled

DESKTOP = {"width": 1280, "height": 720}
PHONE = {"width": 360, "height": 740}
_AXE = Axe()
_FOR_DEVELOPERS = re.compile(r"`|\*\*|\[Data:|\[object |\b(?:undefined|null|NaN|[a-z]+(?:_[a-z]+)+)\b(?![\w.-]*\.\w)")


def card(page, title):
    return page.locator("section", has=page.get_by_role("heading", name=title, exact=True))


def table(page, name):
    return page.get_by_role("table", name=name, exact=True)


async def ask(page, question):
    await page.get_by_label("Question").fill(question)
    await page.get_by_role("button", name="Ask", exact=True).click()
    await expect(page).to_have_url(re.compile("/answer/"))


async def saved(page, button):
    """The path of the file that a click saves."""
    async with page.expect_download() as download:
        await button.click()
    return Path(await (await download.value).path())


async def exported(page, name):
    """The rows of a table's export."""
    path = await saved(page, page.get_by_role("button", name=f"Export {name}", exact=True))
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


async def check_manners(page, *, developers=False):
    """The view and its open panel pass axe, fit the window, and show no word that is meant for `developers`."""
    await settled(page)
    found = await _AXE.run(page)
    assert not found.violations_count, found.generate_report()
    assert await page.evaluate("document.documentElement.scrollWidth <= innerWidth"), "It scrolls sideways"
    words = _FOR_DEVELOPERS.findall(await page.locator("body").inner_text())
    assert developers or not words, words
